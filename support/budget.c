#include "support/budget.h"

#include <stdatomic.h>

#include "support/alloc.h"

/* Small buffers are not worth a write to memory that all threads share. */
enum { RESERVATION_STEP = 64 * 1024 };
/* A shortage leaves one part in this of the total free. */
enum { TOTAL_PER_LAST_ROOM = 16 };

static size_t total = SIZE_MAX;
static atomic_size_t used;
static atomic_size_t shortage; /* of `total` */
static _Thread_local struct budget_account *entered;

static size_t excess(size_t bytes, size_t over)
{
    return bytes - MIN(bytes, over);
}

void budget_set_total(size_t bytes)
{
    total = bytes;
}

size_t budget_total(void)
{
    return total;
}

size_t budget_of_one_account(void)
{
    return total / 2;
}

size_t budget_fit(uint64_t limit, uint64_t in_use)
{
    size_t uncharged = excess(in_use, used);
    size_t taken = excess(total, excess(limit - limit / 8, uncharged));

    shortage = taken;
    return taken;
}

size_t budget_available(void)
{
    return total - shortage;
}

void budget_resize(struct budget_account *account, size_t bytes)
{
    /* A decrease wraps around, and so subtracts. */
    used += excess(bytes, account->replaces) - excess(account->bytes, account->replaces);
    account->bytes = bytes;
}

void budget_enter(struct budget_account *account)
{
    budget_resize(account, 0);
    account->reserved = 0;
    account->is_refused = false;
    entered = account;
}

void budget_leave(void)
{
    entered = NULL;
}

/* It is called after the charge, so that two threads cannot both take the last room. */
static void judge(struct budget_account *account)
{
    size_t of_others = excess(used, MAX(account->bytes, account->replaces));
    size_t room = excess(total, of_others);

    if (account->bytes <= MAX(excess(room, shortage), MIN(room, total / TOTAL_PER_LAST_ROOM)) / 2)
        return;
    account->is_refused = true;
    __atomic_store_n(account->stop, true, __ATOMIC_RELAXED);
}

void budget_charge(size_t bytes)
{
    if (!entered)
        return;
    budget_resize(entered, entered->bytes + bytes);
    judge(entered);
}

bool budget_try_charge(size_t bytes)
{
    budget_charge(bytes);
    if (!entered || !entered->is_refused)
        return true;
    budget_refund(bytes);
    return false;
}

void budget_refund(size_t bytes)
{
    if (entered)
        budget_resize(entered, excess(entered->bytes, bytes));
}

bool budget_reserve(size_t bytes)
{
    struct budget_account *account = entered;

    bytes -= bytes % RESERVATION_STEP;
    if (!account || bytes == account->reserved)
        return true;
    budget_resize(account, excess(account->bytes, account->reserved) + bytes);
    account->reserved = bytes;
    judge(account);
    if (!account->is_refused)
        return true;
    /* It will not be allocated, and must not get others refused. */
    budget_refund(bytes);
    account->reserved = 0;
    return false;
}
