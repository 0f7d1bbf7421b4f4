#include "lab/gemm/case.h"

void meter_prepare(struct meter *meter)
{
    meter->stalls_at_start = compaction_stalls_read();
    meter->interrupts_at_start = interrupts_read();
}

void meter_resume(struct meter *meter)
{
    meter->usage_at_start = usage_read();
}

void meter_pause(struct meter *meter)
{
    usage_add_since(&meter->used, &meter->usage_at_start);
    const struct interrupts now = interrupts_read();
    meter->interrupts.tlb += counter_change(meter->interrupts_at_start.tlb, now.tlb);

    meter->compaction_stalls += counter_change(meter->stalls_at_start, compaction_stalls_read());
}
