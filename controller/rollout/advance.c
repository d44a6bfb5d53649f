#include "controller/rollout/advance.h"

#include "support/clock.h"

char *advance_step_title(const struct rollout *rollout, int step)
{
    const char *name = rollout->steps[step].gates->name;

    return name ? xformat("step %d of %d (%s)", step + 1, rollout->step_count, name)
                : xformat("step %d of %d", step + 1, rollout->step_count);
}

void advance_report(struct rollout *rollout, const struct rollout_member *member, enum rank rank,
                    enum wait_cause cause, char *reason)
{
    if (rank > rollout->rank && !rollout->is_catching_up && rollout->open < rollout->step_count) {
        autofree char *title = advance_step_title(rollout, rollout->open);

        free(rollout->outcome->waiting);
        rollout->rank = rank;
        rollout->cause = cause;
        rollout->suspended =
            member && member->live && member->live->suspended ? member->name : NULL;
        rollout->outcome->waiting =
            member ? xformat("%s waits for the Application \"%s\"%s: %s", title, member->name,
                             member->step < rollout->open ? " of an earlier step" : "", reason)
                   : xformat("%s %s", title, reason);
    }
    free(reason);
}

void advance_announce(struct rollout *rollout, const char *reason, bool is_warning, char *message)
{
    VECTOR_PUSH(&rollout->outcome->events, ((struct rollout_event){ reason, message, is_warning }));
}

void advance_wake_at(struct rollout *rollout, uint64_t when_ms)
{
    if (when_ms && (!rollout->outcome->wake_ms || when_ms < rollout->outcome->wake_ms))
        rollout->outcome->wake_ms = when_ms;
}

/* The wall clock may be set meanwhile, so it is looked at again within the hour. */
void advance_wake_at_time(struct rollout *rollout, int64_t unix_seconds)
{
    const struct rollout_time *now = &rollout->input->now;
    int64_t seconds = MIN(MAX(unix_seconds - now->unix_seconds, 0), 3600);

    if (unix_seconds)
        advance_wake_at(rollout, now->ms + (uint64_t)seconds * SECOND_MS + SECOND_MS / 10);
}

void advance_move(struct rollout *rollout, const struct rollout_member *member, enum cause cause,
                  struct interned *target)
{
    progress_move(member->progress, cause, target, rollout->input->now.unix_seconds);
    rollout->outcome->changed = true;
}

void advance_cancel_request(struct rollout *rollout, const struct rollout_member *member)
{
    if (member->live && member->progress->sync_is_due)
        advance_move(rollout, member, CAUSE_SYNC_AGAIN, member->live->report->revisions);
}

const char *advance_find_shut_window(struct rollout *rollout, const struct rollout_member *member)
{
    int64_t recheck_at = 0;
    autobuf scratch = { 0 };
    const char *window = sync_windows_forbid(member->windows, member->live->name,
                                             compressed_str(member->live->spec, &scratch),
                                             rollout->input->now.unix_seconds, &recheck_at);

    if (window)
        advance_wake_at_time(rollout, recheck_at + 1);
    return window;
}

void member_ask_refresh(const struct rollout_member *member)
{
    if (member->live && !member->obstacle && member->progress->refresh != REFRESH_ASKED)
        member->progress->refresh = member->live->report->has_refresh ? REFRESH_ASKED : REFRESH_DUE;
}

bool member_awaits_our_refresh(const struct rollout_member *member)
{
    return member->live &&
           (member->progress->refresh == REFRESH_DUE || member->progress->refresh == REFRESH_ASKED);
}

bool member_has_passed(const struct rollout_member *member)
{
    return member->live && member->progress->cause == CAUSE_DONE;
}

bool member_is_skipped(const struct rollout_member *member)
{
    return member->live && member->progress->cause == CAUSE_SKIPPED;
}

bool member_is_still_healthy(const struct rollout_member *member)
{
    const struct cached_app *live = member->live;

    return strcmp(live->health, "Healthy") == 0 && !live->report->error && !live->terminating &&
           !live->suspended && progress_is_compared(member->progress, live);
}

uint64_t member_fingerprint(const struct rollout_member *member)
{
    uint64_t digest = 0;

    memcpy(&digest, member->digest.bytes, sizeof(digest));
    return digest + (uint64_t)member->live->report->operation.started_at;
}
