#pragma once

// How a host loads and calls one file, by the folder load/ of its target. docs/targets.md describes that.

#include "deploy/package/python_source.h"
#include "deploy/verify/sample.h"

namespace gm {

struct HostTensor {
    /// What the host asks for.
    std::string name;
    Port port;
    /// Empty unless the file has several.
    std::string signature;

    std::string nameInSample() const { return signature.empty() ? name : signature + "/" + name; }
};

struct HostInterface {
    std::vector<HostTensor> inputs;
    std::vector<HostTensor> outputs;
    /// Those that are called, in the order in which they were verified.
    std::vector<std::string> signatures;
};

/// With the names of its nodes, and the tensors of the sample if there is one.
HostInterface interfaceByNodes(const Analysis& model, const Sample* sample);
/// For a consumer that has no signatures, but names tensors by their keys.
HostInterface interfaceByKeys(const Analysis& model, HostInterface interface, const TensorKeys& keys);

class HostFile {
public:
    struct Source {
        /// The file, or what its converter was given.
        std::shared_ptr<const Analysis> model;
        std::filesystem::path file;
        bool isConverted = false;
        /// Of this very file, or null.
        const Verification* verification = nullptr;
        /// By default the model's own.
        std::vector<std::string> outputs;
    };

    /// With `mustRun`, its code is for the runtime that verifies it, and for no other that the target extends.
    HostFile(Source source, bool mustRun);

    const Analysis& model() const { return *m_source.model; }
    const HostInterface& interface() const { return m_interface; }
    /// A SavedModel goes by its folder.
    std::string fileName() const;

    /// Whether there is a function that loads it.
    bool hasFunction() const { return !m_function.name.empty(); }
    const std::string& function() const { return m_function.name; }
    /// Those of the function, after the path.
    const Json& arguments() const { return m_arguments; }
    void addTo(PythonScript& script) const;
    /// The script of the target's stage, if the function needs that beside it.
    const Bytes& runner() const { return m_runner; }

    /// What a target has in a .txt, with its fields filled in. Empty for none.
    std::string fixedCode() const;
    std::string cppCode() const;

    /// Whether the consumer has its channels first, and the model last. A rank may be unknown.
    bool movesChannels(Port port, int rank) const;
    double leastTolerance() const;

private:
    void findFunction(bool mustRun);
    void standInWithRunner(const TargetStage& stage);
    bool takeModule(std::string_view module);
    HostInterface interfaceFor(std::string_view module, const PythonFunction& function) const;
    std::vector<std::string> kinds() const;
    std::string textFor(std::string_view ending, bool givesWayToPython) const;
    const Sample* sample() const;

    Source m_source;
    HostInterface m_interface;
    std::vector<std::string> m_signatures;
    std::set<Port> m_channelsFirst;
    const Target* m_owner = nullptr;
    std::string_view m_module;
    PythonFunction m_function;
    Json m_arguments;
    Bytes m_runner;
};

/// One of resources/package, by its name without the ending; empty for any other.
std::string_view packageModule(const std::string& name);

} // namespace gm
