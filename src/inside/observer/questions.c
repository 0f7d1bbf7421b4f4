/* How a program asks the command for the report on one of its regions, as a notebook's cell does.
 */
#include "inside/observer/observer.h"

#include "base/bare/clock.h"
#include "inside/observer/stack.h"
#include "inside/runtime/runtime.h"
#include "inside/shared/variables.h"

#include <errno.h>
#include <stdio.h>

/* The first answer has to name every frame. */
enum { WAIT_SECONDS = 30, PAUSE_NS = 1000000 };

size_t gemmfault_observe_report(int region, char *text, size_t room)
{
    if (!ledger || !ledger->is_answering || region < 1 || !room || !filters_are_harmless())
        return 0;
    const int saved_errno = errno;
    const uint32_t number = ++ledger->question_count;
    struct ledger_question *question = &ledger->questions[number % LEDGER_QUESTIONS];
    question->region = (uint32_t)region;
    question->asked = number;
    ledger_wake(ledger);
    for (const int64_t start = clock_ns(); question->answered != number &&
                                           question->asked == number && ledger->is_answering &&
                                           seconds_since(start) < WAIT_SECONDS;)
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    /* The command has been killed, and the next question need not wait for it. */
    if (question->asked == number && question->answered != number)
        ledger->is_answering = false;
    const int length = question->answered == number
                           ? snprintf(text, room, "%.*s", LEDGER_ANSWER_BYTES, question->answer)
                           : 0;
    errno = saved_errno;
    return length > 0 && question->asked == number ? smaller((size_t)length, room - 1) : 0;
}
