#include "tensorflow/op_def_codec.h"

#include "tensorflow/attr_codec.h"
#include "tensorflow/fields.h"
#include "tensorflow/wire.h"

namespace gm {
namespace {

ArgSignature readArg(std::string_view message)
{
    using Numbers = fields::ArgDef;
    ArgSignature arg;
    for (const wire::Field& field : wire::Fields(message)) {
        if (field.number == Numbers::kName)
            arg.name = field.bytes();
        else if (field.number == Numbers::kType)
            arg.type = static_cast<DType>(field.int32());
        else if (field.number == Numbers::kTypeAttr)
            arg.typeAttr = field.bytes();
        else if (field.number == Numbers::kNumberAttr)
            arg.numberAttr = field.bytes();
        else if (field.number == Numbers::kTypeListAttr)
            arg.typeListAttr = field.bytes();
        else if (field.number == Numbers::kIsRef)
            arg.isRef = field.boolean();
    }
    return arg;
}

AttrSignature readAttr(const Bytes& message)
{
    using Numbers = fields::AttrDef;
    AttrSignature attr;
    bool hasMinimum = false;
    std::int64_t minimum = 0;
    for (const wire::Field& field : wire::Fields(message.view())) {
        if (field.number == Numbers::kName)
            attr.name = field.bytes();
        else if (field.number == Numbers::kKind)
            attr.kind = field.bytes();
        else if (field.number == Numbers::kDefault)
            attr.defaultValue = decodeAttr(message.share(field.bytes()));
        else if (field.number == Numbers::kAllowed)
            attr.allowedValues = decodeAttr(message.share(field.bytes()));
        else if (field.number == Numbers::kHasMinimum)
            hasMinimum = field.boolean();
        else if (field.number == Numbers::kMinimum)
            minimum = field.int64();
    }
    if (hasMinimum)
        attr.minimum = minimum;
    return attr;
}

int readRemovalVersion(std::string_view message)
{
    for (const wire::Field& field : wire::Fields(message)) {
        if (field.number == fields::OpDef::kDeprecationVersion)
            return field.int32();
    }
    return 0;
}

} // namespace

OpSignature decodeOpDef(const Bytes& message)
{
    using Numbers = fields::OpDef;
    OpSignature op;
    for (const wire::Field& field : wire::Fields(message.view())) {
        if (field.number == Numbers::kName)
            op.name = field.bytes();
        else if (field.number == Numbers::kInput)
            op.inputs.push_back(readArg(field.bytes()));
        else if (field.number == Numbers::kOutput)
            op.outputs.push_back(readArg(field.bytes()));
        else if (field.number == Numbers::kAttr)
            op.attrs.push_back(readAttr(message.share(field.bytes())));
        else if (field.number == Numbers::kDeprecation)
            op.removedInVersion = readRemovalVersion(field.bytes());
        else if (field.number == Numbers::kIsStateful)
            op.isStateful = field.boolean();
    }
    return op;
}

} // namespace gm
