/* parameters.h: appsetd/helm-parameters-as-values. An override file in the repository replaces an
 * Application's Helm parameters but not its values, so each parameter is carried into those. */
#pragma once
#include "support/json.h"
#include "support/warnings.h"

#define HELM_PARAMETERS_ANNOTATION "appsetd/helm-parameters-as-values"

enum helm_carrying {
    HELM_CARRY_NONE,
    HELM_CARRY_SAFE, /* those that leave Helm's output as it is when there is no override file */
    HELM_CARRY_ALL,  /* also list items, at the cost of a list that a value file holds */
};

/* Reads the annotation of an ApplicationSet. */
int helm_carrying_read(const json_t *set, enum helm_carrying *out, struct err *err);

/* A new reference to the shaped `spec` with the parameters of each source also in its
 * valuesObject. Each that is not carried is named in a warning. */
json_t *helm_carry_parameters(const json_t *spec, enum helm_carrying carrying,
                              struct warnings *warnings);
