#include "tensorflow/op_def_codec.h"

#include "tensorflow/attr_codec.h"
#include "tensorflow/fields.h"
#include "tensorflow/wire.h"

namespace gm {
namespace {

ArgSignature readArg(std::string_view message)
{
    using FieldNumbers = fields::ArgDef;
    ArgSignature arg;
    for (const wire::Field& field : wire::Fields(message)) {
        if (field.number == FieldNumbers::kName)
            arg.name = field.bytes();
        else if (field.number == FieldNumbers::kType)
            arg.type = static_cast<DType>(field.int32());
        else if (field.number == FieldNumbers::kTypeAttr)
            arg.typeAttr = field.bytes();
        else if (field.number == FieldNumbers::kNumberAttr)
            arg.numberAttr = field.bytes();
        else if (field.number == FieldNumbers::kTypeListAttr)
            arg.typeListAttr = field.bytes();
        else if (field.number == FieldNumbers::kIsRef)
            arg.isRef = field.boolean();
    }
    return arg;
}

AttrSignature readAttr(const Bytes& message)
{
    using FieldNumbers = fields::AttrDef;
    AttrSignature attr;
    bool hasMinimum = false;
    std::int64_t minimum = 0;
    for (const wire::Field& field : wire::Fields(message.view())) {
        if (field.number == FieldNumbers::kName)
            attr.name = field.bytes();
        else if (field.number == FieldNumbers::kKind)
            attr.kind = field.bytes();
        else if (field.number == FieldNumbers::kDefault)
            attr.defaultValue = decodeAttr(message.share(field.bytes()));
        else if (field.number == FieldNumbers::kAllowed)
            attr.allowedValues = decodeAttr(message.share(field.bytes()));
        else if (field.number == FieldNumbers::kHasMinimum)
            hasMinimum = field.boolean();
        else if (field.number == FieldNumbers::kMinimum)
            minimum = field.int64();
    }
    if (hasMinimum)
        attr.minimum = minimum;
    return attr;
}

} // namespace

OpSignature decodeOpDef(const Bytes& message)
{
    using FieldNumbers = fields::OpDef;
    OpSignature op;
    for (const wire::Field& field : wire::Fields(message.view())) {
        if (field.number == FieldNumbers::kName)
            op.name = field.bytes();
        else if (field.number == FieldNumbers::kInput)
            op.inputs.push_back(readArg(field.bytes()));
        else if (field.number == FieldNumbers::kOutput)
            op.outputs.push_back(readArg(field.bytes()));
        else if (field.number == FieldNumbers::kAttr)
            op.attrs.push_back(readAttr(message.share(field.bytes())));
        else if (field.number == FieldNumbers::kDeprecation)
            op.removedInVersion = static_cast<int>(wire::findInt(field.bytes(), FieldNumbers::kDeprecationVersion));
        else if (field.number == FieldNumbers::kIsStateful)
            op.isStateful = field.boolean();
    }
    return op;
}

} // namespace gm
