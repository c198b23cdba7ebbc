#pragma once

// Text protos go through the wire format, so that there is one reader and one writer of the model.
// `type` is the name of a message in schema.proto.

#include "base/bytes.h"
#include "base/result.h"

namespace gm {

struct Conversion {
    Bytes bytes;
    /// Some fields are not in the schema and were left out.
    bool isPartial = false;
};

Result<Conversion> textToWire(std::string_view type, std::string_view text);
Result<Conversion> wireToText(std::string_view type, std::string_view bytes);

/// `original` with as few changes as make it say what `bytes` say. Comments and layout stay.
Result<std::string> spliceText(std::string_view type, std::string_view original, std::string_view bytes);

} // namespace gm
