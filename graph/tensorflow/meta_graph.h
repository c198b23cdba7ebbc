#pragma once

// What a MetaGraph holds around its graph. All of these throw wire::Malformed.

#include "tensorflow/codec.h"

#include <functional>

namespace gm {

Snapshot decodeMetaGraph(const Bytes& metaGraph, std::vector<std::vector<std::string>> otherTagSets = {});
Metadata decodeMetadata(const Bytes& metaGraph);
std::vector<std::string> decodeTags(std::string_view metaGraph);

/// `original` around the snapshot's graph. References to renamed nodes follow; signatures, savers and collection
/// entries that name a removed node would stop every loader, so they are left out and listed in `dropped`.
Rope encodeMetaGraph(const Bytes& original, const Snapshot& snapshot, std::vector<std::string>& dropped);

Rope encodeTensorInfo(const SignatureTensor& tensor);
/// The field of a MetaGraph that holds the signature.
Rope encodeSignature(const ServingSignature& signature);

/// The fields of a MetaGraph that describe the snapshot's added variables and their saver. Empty if it has none.
Rope encodeAddedVariables(const Snapshot& snapshot);

/// The MetaGraph of the file, which may be empty, with the tags, the signatures and the main op that edits have given
/// it. Nodes keep their names in the file.
Bytes withLoaderEdits(const Bytes& metaGraph, const Metadata& edited);

/// For a MetaGraph that loses its object graph. tf.saved_model.load then takes every signature for a function, and
/// fails on that of the init op if it needs an asset. So the op moves to the collection that every loader reads too.
Bytes withMainOpInCollection(const Bytes& metaGraph);

// The places where it names nodes of its graph: savers, collections, signatures, assets and the object graph.

/// Gives the name to write in place of a node's, or nothing if the node is gone.
using Renamer = std::function<std::optional<std::string>(const std::string&)>;

/// For a top-level field of a MetaGraph.
bool mentionsNodes(const wire::Field& field);
/// The new payload of such a field; nothing if all of it has to go.
std::optional<Rope> rewriteMentions(const wire::Field& field, const Renamer& rename);
/// For one input or output of a signature, which may be sparse or composite.
std::vector<std::string> nodesInTensorEntry(std::string_view entry);

} // namespace gm
