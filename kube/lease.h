/* lease.h: leader election on a Lease, compatible with client-go's. */
#pragma once
#include "kube/client.h"

struct lease;

enum lease_event { LEASE_ACQUIRED, LEASE_LOST };
typedef void lease_fn(enum lease_event event, void *arg);

/* Campaigns until it leads, then renews. Nothing follows LEASE_LOST. Copies the names. */
struct lease *lease_open(struct kube *kube, const char *namespace, const char *name, lease_fn *fn,
                         void *arg);

/* By the clock, so it is already false when a frozen process wakes past its deadline. */
bool lease_is_held(const struct lease *lease);

/* Stops, and gives the Lease up if it is held. `done` runs from the loop within a few seconds,
 * whatever the server does. */
void lease_release(struct lease *lease, void (*done)(void *arg), void *arg);

/* Accepts NULL, and may be called from either callback. */
void lease_close(struct lease *lease);
