#pragma once

#include "model/node.h"

namespace gm {

/// An input or output of an op. It may stand for a list of tensors.
struct ArgSignature {
    std::string name;
    DType type = DType::Unknown;
    std::string typeAttr;
    std::string numberAttr;
    std::string typeListAttr;
    bool isRef = false;

    bool isList() const { return !numberAttr.empty() || !typeListAttr.empty(); }
};

struct AttrSignature {
    std::string name;
    std::string kind;
    Attr defaultValue;
    Attr allowedValues;
    std::optional<std::int64_t> minimum;
};

struct OpSignature {
    std::string name;
    std::vector<ArgSignature> inputs;
    std::vector<ArgSignature> outputs;
    std::vector<AttrSignature> attrs;
    /// The GraphDef version from which the op is refused, or 0.
    int removedInVersion = 0;
    bool isStateful = false;

    const AttrSignature* findAttr(std::string_view attrName) const;
    /// The node's own value, else the default, else an unset value.
    const Attr& valueOf(const Node& node, std::string_view attrName) const;
    /// How many tensors `arg` stands for in `node`; nothing if its attributes do not say.
    std::optional<int> lengthOf(const ArgSignature& arg, const Node& node) const;
    /// Appends one type per tensor. Returns false, with nothing appended, if their number is unknown.
    bool appendTypes(std::span<const ArgSignature> args, const Node& node, std::vector<DType>& types) const;
    /// One of those types, without making the list.
    DType typeAt(std::span<const ArgSignature> args, const Node& node, int position) const;
};

} // namespace gm
