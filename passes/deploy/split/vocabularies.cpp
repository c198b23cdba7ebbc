#include "deploy/split/vocabularies.h"

#include "analysis/reachability.h"
#include "base/system.h"
#include "base/text.h"
#include "edits/rewriter.h"
#include "formats/model_files.h"
#include "formats/origin.h"

#include <charconv>

namespace gm {
namespace {

// What TensorFlow takes for the index of a column.
constexpr std::int64_t kWholeLine = -2;
constexpr std::int64_t kLineNumber = -1;

template <typename Number>
Result<Bytes> numbersIn(const std::vector<std::string>& words)
{
    std::vector<Number> numbers(words.size());
    for (std::size_t nth = 0; nth < words.size(); ++nth) {
        const std::string_view word = trimmed(words[nth]);
        const auto [end, error] = std::from_chars(word.begin(), word.end(), numbers[nth]);
        if (error != std::errc() || end != word.end())
            return fail("has no number in line {}", nth + 1);
    }
    const auto bytes = std::as_bytes(std::span(numbers));
    return Bytes(std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

Result<Tensor> columnOf(const std::vector<std::string>& lines, const GraphIndex& index, NodeId fill, const char* side)
{
    const std::int64_t column = valueOr(index.attr(fill, fmt::format("{}_index", side)).integer());
    const std::string delimiter = valueOr(index.attr(fill, "delimiter").string(), "\t");
    const DType dtype = valueOr(index.attr(index.source(fill, 0), fmt::format("{}_dtype", side)).type());
    Tensor values{.dtype = dtype, .shape = Shape::of({std::ssize(lines)})};
    for (const std::string& line : lines) {
        const std::vector<std::string> fields = column >= 0 ? split(line, delimiter[0]) : std::vector{line};
        if (column >= std::ssize(fields) || column < kWholeLine)
            return fail("has too few columns in line {}", values.strings.size() + 1);
        values.strings.push_back(column == kLineNumber ? std::to_string(std::ssize(values.strings) +
                                                                        valueOr(index.attr(fill, "offset").integer()))
                                                       : fields[std::max<std::int64_t>(column, 0)]);
    }
    if (dtype == DType::String)
        return values;
    const std::map<DType, Result<Bytes> (*)(const std::vector<std::string>&)> readers{
        {DType::Int32, numbersIn<std::int32_t>},
        {DType::Int64, numbersIn<std::int64_t>},
        {DType::Float32, numbersIn<float>},
        {DType::Float64, numbersIn<double>}};
    if (!readers.contains(dtype))
        return fail("fills a table of an unknown dtype");
    return readers.at(dtype)(values.strings).map([&](Bytes data) {
        return Tensor{dtype, values.shape, std::move(data)};
    });
}

Result<> fillFromConstants(Rewriter& rewriter, NodeId fill, const std::filesystem::path& file)
{
    const GraphIndex& index = rewriter.base().main().index;
    const Result<FileContent> content = readFile(file);
    if (!content)
        return failure(content);
    std::string text(content->bytes.view());
    // As TensorFlow reads lines.
    std::erase(text, '\r');
    if (text.ends_with('\n'))
        text.pop_back();
    std::vector<std::string> lines = split(text, '\n');
    if (const std::int64_t size = valueOr(index.attr(fill, "vocab_size").integer(), -1); size >= 0)
        lines.resize(std::min<std::size_t>(lines.size(), size));
    const Result<Tensor> keys = columnOf(lines, index, fill, "key");
    const Result<Tensor> values = columnOf(lines, index, fill, "value");
    if (!keys || !values)
        return failure(keys ? values : keys);
    GraphEditor& graph = rewriter.main();
    const std::array inputs{Port{index.source(fill, 0), 0},
                            Port{graph.addConstant(index[fill].name + "/keys", *keys), 0},
                            Port{graph.addConstant(index[fill].name + "/values", *values), 0}};
    graph.become(fill, index.op(fill).ends_with("V2") ? "InitializeTableV2" : "InitializeTable", inputs,
                 {{"Tkey", Attr::ofType(keys->dtype)}, {"Tval", Attr::ofType(values->dtype)}});
    graph.takeControls(fill);
    return {};
}

/// TensorFlow 2 hands the path on through a variable.
std::vector<NodeId> readersOf(const GraphIndex& index, NodeId path)
{
    std::vector<NodeId> readers;
    reachedFrom({path}, index.idLimit(), [&](NodeId id, std::vector<NodeId>& open) {
        for (const Use& use : filtered(index.uses(id), std::not_fn(&Use::isControl))) {
            if (index.is(use.node, OpKind::Overwrite))
                open.push_back(index.source(use.node, 0));
            else if (index.hasOp(use.node, {"Identity", "ReadVariableOp"}))
                open.push_back(use.node);
            else if (!index.is(use.node, OpKind::InitializationTest))
                readers.push_back(use.node);
        }
    });
    return readers;
}

} // namespace

Result<std::shared_ptr<const Analysis>> withVocabulariesInside(const std::shared_ptr<const Analysis>& model)
{
    const Snapshot& snapshot = model->snapshot();
    const GraphIndex& index = model->main().index;
    Rewriter rewriter(model);
    for (const Asset& asset : assetsOf(snapshot)) {
        for (const NodeId id : readersOf(index, index.find(snapshot.presentName(asset.node)))) {
            Result<> done = fail("is read by {}, and a GraphDef cannot hold it", index[id].name);
            if (index.op(id).starts_with("InitializeTableFromTextFile"))
                done = fillFromConstants(rewriter, id, snapshot.origin->path.parent_path() / "assets" / asset.fileName);
            if (!done)
                return fail("the asset {} {}", asset.fileName, done.error().message);
        }
    }
    return rewriter.main().mark() == 0 ? model : std::make_shared<const Analysis>(rewriter.commit(), model->options());
}

} // namespace gm
