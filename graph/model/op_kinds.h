#pragma once

#include "ops/op_kinds.h"
