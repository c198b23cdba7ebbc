#pragma once

// A layer of OpenVINO IR as a Node. The attributes of its <data> are strings under their own names, a Const's weights
// are the tensor `value`, and each body is a graph that a function attribute names. The rest is listed here.

#include "model/node.h"

#include <array>
#include <map>

namespace gm::layer {

constexpr std::string_view kId = "_id";
/// "opset1"; absent before IR v10.
constexpr std::string_view kVersion = "_version";
/// The layer's own name, where the node needs another to be told apart.
constexpr std::string_view kSharedName = "_shared_name";

/// The lists that describe the ports on one side, in the order of the file.
struct Side {
    const char* element;
    std::string_view ids;
    std::string_view dims;
    /// Empty strings for ports that declare none.
    std::string_view precisions;
};

constexpr Side kInputs{"input", "_input_ids", "_input_dims", "_input_precisions"};
constexpr Side kOutputs{"output", "_output_ids", "_output_dims", "_output_precisions"};

// Lists of records.
constexpr std::string_view kBackEdges = "_back_edges";
constexpr std::string_view kBlobs = "_blobs";
/// Edges that fit no port of the layer, or that come from or lead to no layer.
constexpr std::string_view kStrayEdges = "_stray_edges";

struct Body {
    /// Of the element and of the attribute.
    const char* name;
    const char* portMapElement;
    std::string_view portMap;
};

constexpr std::array<Body, 3> kBodies{{{"body", "port_map", "_port_map"},
                                       {"then_body", "then_port_map", "_then_port_map"},
                                       {"else_body", "else_port_map", "_else_port_map"}}};

/// An element without content, kept as the string "input axis=0 external_port_id=1".
struct Record {
    explicit Record(const Attr& item);

    std::optional<std::int64_t> integer(const std::string& key) const;

    std::string tag;
    std::map<std::string, std::string> fields;
};

std::vector<Record> recordsOf(const Node& node, std::string_view list);

struct BlobSize {
    double elements = 0;
    double bytes = 0;
};

/// In IR before v10, a layer holds its own weights. Without a tag, all of them count.
BlobSize blobsOf(const Node& node, std::string_view tag = {});

/// Takes both spellings: f32 and FP32.
DType parseElementType(std::string_view text);
/// Also true for the types that no DType stands for, such as nf4.
bool namesElementType(std::string_view text);
std::string elementTypeOf(DType type);
std::string precisionOf(DType type);
/// 0 for strings and for types that are not known.
int bitsPerElement(DType type);

/// An attribute as the file would spell it.
std::string textOf(const Attr& attr);
/// Takes ?, -1 and ranges for an open size, and ... for an unknown rank.
std::optional<Shape> parseShapeText(std::string_view text);
Dims integersIn(const Attr& attr);

/// The number of the layer's opset, or 0.
int opsetOf(const Node& node);
/// Unset if the list has no such item.
const Attr& itemOf(const Node& node, std::string_view list, int position);
int portCount(const Node& node, const Side& side);
/// As declared. A layer that an edit has just added has one output, unless it is a Result.
std::vector<DType> outputTypes(const Node& node);
/// Unknown for a port that declares nothing.
Shape declaredShape(const Node& node, const Side& side, int port);
DType declaredType(const Node& node, const Side& side, int port);

} // namespace gm::layer
