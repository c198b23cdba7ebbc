#include "deploy/job/loading_code.h"

#include "analysis/init_op.h"
#include "analysis/interface.h"
#include "base/json.h"
#include "base/text.h"
#include "formats/origin.h"

namespace gm {
namespace {

/// A literal of JSON is one of Python and of C++ too.
std::string literalOf(const Json& value)
{
    const std::string literal = value.dump(-1, ' ', false, Json::error_handler_t::replace);
    return printable(literal) == literal ? literal : value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

} // namespace

std::string loadingCodeOf(const Analysis& model, const std::filesystem::path& file, bool isConverted)
{
    // The code for a GraphDef reads the binary form.
    if (model.snapshot().origin->format.isText && model.target().isReferenceFor(Dialect::TensorFlow))
        return {};
    const std::string kind = model.ops().isIr() ? "IR" : toString(Format{model.snapshot().origin->format.container});
    const std::string own = fmt::format("load/{}.txt", isConverted ? "converted" : kind);
    std::string_view pattern;
    for (const Target* target = &model.target(); target != nullptr && pattern.empty(); target = target->base.get())
        pattern = target->file(own);
    const Endpoints& endpoints = interfaceOf(model);
    std::map<std::string, Json> values{
        {"model", file.filename().string()}, {"inputs", Json::array()}, {"outputs", Json::array()}};
    for (const NodeId id : endpoints.inputs)
        values["inputs"].push_back(model.main().index[id].name);
    for (const Port& port : endpoints.outputs)
        values["outputs"].push_back(tensorName(model.main().index, port));
    values["initializers"] = Json::array();
    for (const NodeId id : tableInitializersOf(model))
        values["initializers"].push_back(model.main().index[id].name);
    std::vector<std::string> lines = split(pattern, '\n');
    if (values["initializers"].empty())
        std::erase_if(lines, [](const std::string& line) { return line.find("@initializers@") != std::string::npos; });
    // In one go, so that a name from the model is never taken for a field.
    std::string code;
    bool isField = false;
    for (const std::string& piece : split(join(lines, "\n"), '@')) {
        code += isField && values.contains(piece) ? literalOf(values[piece]) : piece;
        isField = !isField;
    }
    return code;
}

} // namespace gm
