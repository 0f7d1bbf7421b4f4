#include "recycle/live.h"

enum { WAYS = 4 };
/* A key is one of these, or a block's address. Only the thread that made it BUSY uses the entry. */
enum { VACANT, BUSY };
/* Added to an address while another thread looks at its entry, and if the block goes meanwhile. */
enum { BORROWED = 2, ABANDONED = 4, STATES = 7 };

_Atomic uint8_t live_counts[LIVE_BUCKETS];
static _Atomic uintptr_t keys[LIVE_BUCKETS][WAYS];
/* Way by way, so that a few blocks touch few pages. */
static struct entry {
    struct block block;
    /* Copies, for a glance that claims nothing. */
    _Atomic size_t size, capacity;
    _Atomic uint8_t kinds;
} entries[WAYS][LIVE_BUCKETS];
static _Atomic size_t bytes_in_use, peak_bytes, slack_bytes, firm_bytes;

static uint8_t kinds_of(const struct block *block)
{
    return (uint8_t)((block->slack > block->firm ? LIVE_WITH_LOOSE_SLACK : 0) |
                     (block->loan ? LIVE_ON_LOAN : 0));
}

static bool claim(size_t bucket, size_t way, uintptr_t key)
{
    return key != BUSY && atomic_load_explicit(&keys[bucket][way], memory_order_relaxed) == key &&
           atomic_compare_exchange_strong(&keys[bucket][way], &key, BUSY);
}

static void vacate(size_t bucket, size_t way)
{
    const struct block *block = &entries[way][bucket].block;
    bytes_in_use -= block->request.size;
    if (block->slack) {
        slack_bytes -= block->slack;
        firm_bytes -= block->firm;
    }
    live_counts[bucket]--;
    atomic_store_explicit(&keys[bucket][way], VACANT, memory_order_release);
}

static bool borrow(size_t bucket, size_t way, uintptr_t key)
{
    return key != VACANT && !(key & STATES) &&
           atomic_compare_exchange_strong(&keys[bucket][way], &key, key | BORROWED);
}

static void give_back(size_t bucket, size_t way, uintptr_t key)
{
    if (!atomic_compare_exchange_strong(&keys[bucket][way], &(uintptr_t){key | BORROWED}, key))
        vacate(bucket, way);
}

/* Ends the entry if it is that block's. False if it is not, or the end is left to its borrower. */
static bool remove_at(size_t bucket, size_t way, uintptr_t start, struct block *block)
{
    for (;;) {
        uintptr_t key = atomic_load_explicit(&keys[bucket][way], memory_order_relaxed);
        if (key != start && key != (start | BORROWED))
            return false;
        if (key == start && claim(bucket, way, key))
            break;
        if (key != start &&
            atomic_compare_exchange_strong(&keys[bucket][way], &key, key | ABANDONED))
            return false;
    }
    *block = entries[way][bucket].block;
    vacate(bucket, way);
    return true;
}

bool live_remove(const void *start, struct block *block)
{
    const size_t bucket = live_bucket(start);
    for (size_t way = 0; start && way < WAYS; way++)
        if (remove_at(bucket, way, (uintptr_t)start, block))
            return true;
    return false;
}

size_t live_size(const void *start)
{
    const size_t bucket = live_bucket(start);
    for (size_t way = 0; way < WAYS; way++)
        if (keys[bucket][way] == (uintptr_t)start)
            return entries[way][bucket].size;
    return 0;
}

/* Blocks that are never freed must not fill the table for good. Slack has to stay accounted for. */
static void displace_one(size_t bucket)
{
    static _Atomic size_t turn;
    const size_t way = turn++ % WAYS;
    const uintptr_t key = keys[bucket][way];
    if (!borrow(bucket, way, key))
        return;
    if (entries[way][bucket].block.slack)
        give_back(bucket, way, key);
    else
        vacate(bucket, way);
}

void live_add(const struct block *block)
{
    struct block stale;
    live_remove(block->start, &stale);
    const size_t bucket = live_bucket(block->start);
    if (live_counts[bucket] >= WAYS)
        displace_one(bucket);
    size_t way = 0;
    while (way < WAYS && !claim(bucket, way, VACANT))
        way++;
    if (way == WAYS)
        return;
    entries[way][bucket].block = *block;
    atomic_store_explicit(&entries[way][bucket].size,
                          block->advice == ADVICE_ON_PART ? SIZE_MAX : block->request.size,
                          memory_order_relaxed);
    atomic_store_explicit(&entries[way][bucket].capacity, block->capacity, memory_order_relaxed);
    atomic_store_explicit(&entries[way][bucket].kinds, kinds_of(block), memory_order_relaxed);
    live_counts[bucket]++;
    if (block->slack) {
        slack_bytes += block->slack;
        firm_bytes += block->firm;
    }
    const size_t in_use =
        atomic_fetch_add(&bytes_in_use, block->request.size) + block->request.size;
    if (in_use > peak_bytes)
        peak_bytes = in_use;
    atomic_store_explicit(&keys[bucket][way], (uintptr_t)block->start, memory_order_release);
}

void live_forget(const void *start, size_t bytes)
{
    struct block forgotten;
    for (size_t bucket = 0; bytes_in_use && bucket < LIVE_BUCKETS; bucket++) {
        for (size_t way = 0; live_counts[bucket] && way < WAYS; way++) {
            const uintptr_t key = keys[bucket][way] & ~(uintptr_t)STATES;
            if (key && key < (uintptr_t)start + bytes &&
                key + entries[way][bucket].capacity > (uintptr_t)start)
                remove_at(bucket, way, key, &forgotten);
        }
    }
}

bool live_revise(enum live_kind kind, bool (*revise)(struct block *block, void *context),
                 void *context)
{
    for (size_t bucket = 0; bucket < LIVE_BUCKETS; bucket++) {
        for (size_t way = 0; live_counts[bucket] && way < WAYS; way++) {
            const uintptr_t key = keys[bucket][way];
            struct entry *entry = &entries[way][bucket];
            if (key == VACANT || !(entry->kinds & kind) || !borrow(bucket, way, key))
                continue;
            const struct block before = entry->block;
            const bool done = revise(&entry->block, context);
            slack_bytes += entry->block.slack - before.slack;
            firm_bytes += entry->block.firm - before.firm;
            entry->kinds = kinds_of(&entry->block);
            give_back(bucket, way, key);
            if (done)
                return true;
        }
    }
    return false;
}

size_t live_bytes(void)
{
    return bytes_in_use;
}

size_t live_peak_bytes(void)
{
    return peak_bytes;
}

size_t live_slack_bytes(void)
{
    return slack_bytes;
}

size_t live_firm_bytes(void)
{
    return firm_bytes;
}
