/* object_source.h: the kinds of input behind objects.h.
 *
 * A request is {view, namespace, apiVersion, resource, name or null, selector}. Its result is a
 * list of the objects of the files and the cluster; a file hides the cluster's object of its name.
 */
#pragma once
#include "inputs/input_kind.h"

/* Followed if the options say so, else listed once. */
extern const struct input_kind watched_objects;
extern const struct input_kind polled_objects;
