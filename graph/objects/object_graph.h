#pragma once

#include "tensorflow/codec.h"

#include <set>

namespace gm {

/// What the object graph says of one function of the library.
struct ConcreteFunction {
    /// The objects that its last arguments stand for.
    std::vector<int> bound;
    /// Two structures.
    std::string arguments;
    std::string results;
};

/// A function that Python code can call on the loaded model, other than as a signature.
struct Callable {
    /// The attributes that lead to it from the loaded object, as in "layer-1.__call__".
    std::string path;
    /// One for each set of arguments that it was traced with.
    std::vector<std::string> functions;
};

/// The SavedObjectGraph of TensorFlow 2, from which tf.saved_model.load builds the model without a look at the main
/// graph. The message must outlive it. Throws wire::Malformed.
class ObjectGraph {
public:
    explicit ObjectGraph(std::string_view message);

    /// Null for a function that no object has.
    const ConcreteFunction* find(const std::string& function) const;
    /// Empty if there is no such signature.
    std::string functionOfSignature(const std::string& name) const;
    /// By object: the node of the main graph that holds the value of a constant.
    std::map<int, std::string> constants() const;
    /// Nearest first. Without those that make, fill, save or restore a resource.
    std::vector<Callable> callables() const;
    bool hasKerasLayers() const;

    /// tf.saved_model.load takes the signatures from here, and not from the MetaGraph's own. Each that an edit has
    /// made gets the function of the one that it repeats, if any.
    void copySignatures(const std::vector<ServingSignature>& edited);
    /// `names` is sorted.
    void keepOnlySignatures(const std::vector<std::string>& names);
    /// False if the model has no place for signatures.
    bool setSignature(const ServingSignature& signature, const std::string& function, std::vector<int> bound);
    /// Every callable gets `function` in place of `old`.
    void redirect(const std::string& old, const std::string& function, ConcreteFunction description);
    /// A call that would have run it raises an error.
    void disable(const std::string& function) { m_replacements[function] = ""; }
    /// Before TensorFlow 2.5, Keras kept there what it rebuilds its layers from.
    void dropKerasMetadata() { m_keepsMetadata = false; }

    Rope encode() const;

private:
    std::vector<std::pair<std::string, int>> childrenOf(int object) const;
    std::vector<std::string> functionsOf(int object) const;
    std::set<std::string> functionsOfResources() const;
    Rope encodeCallable(const wire::Field& kind) const;
    Rope encodeObject(int object) const;

    std::vector<std::string_view> m_objects;
    std::vector<Rope> m_addedObjects;
    std::map<std::string, ConcreteFunction> m_functions;
    int m_signatureMap = -1;
    std::map<std::string, int> m_signatures;
    std::map<std::string, std::string> m_replacements;
    bool m_keepsMetadata = true;
};

// TensorFlow's StructuredValue: the nest of lists, dicts and tensor specs that a restored function takes or returns.

/// The dtype and shape of each tensor, in the order of the function's arguments or results. Nothing if the structure
/// holds a composite tensor. Throws wire::Malformed, as all here do.
std::optional<std::vector<SignatureTensor>> specsIn(std::string_view structure);
/// `specs` is as long as what specsIn gives. The names stay.
Rope withSpecs(std::string_view structure, std::span<const SignatureTensor> specs);

/// A dict from the keys to their specs.
Rope dictOfSpecs(std::span<const SignatureTensor> specs);
/// The pair of positional and keyword arguments, of a function that takes only keywords.
Rope keywordArguments(std::span<const SignatureTensor> specs);

} // namespace gm
