/* families.h: the table of each family of functions. */
#pragma once
#include "template/go/func.h"
