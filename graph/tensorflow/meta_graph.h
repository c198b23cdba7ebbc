#pragma once

// What a MetaGraph holds around its graph. All of these throw wire::Malformed.

#include "tensorflow/codec.h"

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

} // namespace gm
