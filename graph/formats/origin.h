#pragma once

#include "base/system.h"
#include "base/text_file.h"
#include "formats/format.h"
#include "openvino/ir_file.h"
#include "tensorflow/event_file.h"

namespace gm {

struct Origin {
    /// The file that holds the graph, also for a SavedModel. Empty for a model that never was a file.
    std::filesystem::path path;
    Format format;
    FileContent file;
    TextFile text;
    /// The file in the wire format, which for a text file is a translation.
    Bytes message;
    /// The translation lacks parts of the text.
    bool isPartial = false;
    /// The chosen MetaGraph inside `message`, if there is one.
    Bytes metaGraph;
    LoggedGraph logged;
    IrFile ir;
    /// The variables of a SavedModel.
    std::shared_ptr<const Checkpoint> ownCheckpoint;
    /// The prefix of a checkpoint that goes by the name of a MetaGraph.
    std::filesystem::path checkpointBeside;
    /// The Keras file or the archive that the model was made of. `path` then lies in a temporary folder.
    std::filesystem::path importedFrom;
    /// Keeps that folder.
    std::shared_ptr<const void> importedFiles;

    /// What the user calls the model, for messages and for the names of outputs.
    std::filesystem::path userPath() const { return importedFrom.empty() ? modelPath() : importedFrom; }
    /// What a runtime is given: the folder of a SavedModel, else the file.
    std::filesystem::path modelPath() const
    {
        const bool isInFolder = format.container == Container::SavedModel && path.stem() == "saved_model";
        return isInFolder ? std::filesystem::absolute(path).lexically_normal().parent_path() : path;
    }
};

} // namespace gm
