/* budget.h: shares the process's memory between sets.
 *
 * An account may hold no more than it leaves free. So one alone gets half of the budget, the
 * largest is the first to be refused when memory runs short, and there is room left for small ones.
 *
 * xmalloc() cannot fail, so work is charged to the account that its thread has entered. A refusal
 * sets the work's stop flag, and whoever entered the account discards what the work gave. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zero is empty. One thread at a time may use it. */
struct budget_account {
    size_t bytes;
    size_t reserved; /* of `bytes` */
    size_t replaces; /* the bytes of another account that it will succeed: the larger one counts */
    bool *stop;      /* needed to enter it */
    bool is_refused;
};

/* Call it before any thread starts. Until then nothing is refused. */
void budget_set_total(size_t bytes);
size_t budget_total(void);
size_t budget_of_one_account(void);

/* Takes from the total until the next call, so that it and what is `in_use` but not charged stay
 * within 7/8 of `limit`. Small accounts keep their room. Gives how much it took. */
size_t budget_fit(uint64_t limit, uint64_t in_use);
size_t budget_available(void);

/* Never refused: it is for memory that was charged before. */
void budget_resize(struct budget_account *account, size_t bytes);

/* Empties the account, and has it pay for this thread's work until budget_leave(). */
void budget_enter(struct budget_account *account);
void budget_leave(void);

/* The rest do nothing on a thread that has entered no account. */

/* Call it before allocating. The caller goes on even if this refuses the account. */
void budget_charge(size_t bytes);
/* For what need not be allocated: if this refuses the account, it charges nothing and is false. */
bool budget_try_charge(size_t bytes);
void budget_refund(size_t bytes);
/* For a large buffer that is about to be filled: charges it in place of the last reservation. False
 * if that refuses the account. */
bool budget_reserve(size_t bytes);
