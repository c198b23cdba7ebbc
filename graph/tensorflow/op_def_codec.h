#pragma once

#include "model/op_signature.h"

namespace gm {

OpSignature decodeOpDef(const Bytes& message);

} // namespace gm
