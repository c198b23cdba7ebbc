#include "objects/object_graph.h"

#include "base/containers.h"

#include <fmt/format.h>
#include <utility>

namespace gm {
namespace {

// clang-format off
struct Objects { static constexpr int kObject = 1, kFunction = 2; };
struct Child { static constexpr int kInObject = 1, kId = 1, kName = 2; };
struct Kind { static constexpr int kUser = 4, kFunction = 6, kBareFunction = 8, kConstant = 9, kResource = 10, kSaveable = 11; };
struct User { static constexpr int kIdentifier = 1, kVersion = 2, kMetadata = 3; };
struct Saveable { static constexpr int kSave = 2, kRestore = 3; };
struct Function { static constexpr int kName = 1, kSpec = 2, kInputSignature = 5; };
struct BareFunction { static constexpr int kName = 1, kKeyword = 2, kPositional = 3, kSpec = 4; };
struct Concrete { static constexpr int kBound = 2, kArguments = 3, kResults = 4; };
// clang-format on

std::string_view identifierOf(std::string_view object)
{
    return wire::findBytes(object, {Kind::kUser, User::kIdentifier});
}

ConcreteFunction decodeConcrete(std::string_view message)
{
    ConcreteFunction function{.arguments = wire::findString(message, Concrete::kArguments),
                              .results = wire::findString(message, Concrete::kResults)};
    for (const wire::Field& field : wire::findAll(message, Concrete::kBound))
        append(function.bound, field.varints());
    return function;
}

Rope encodeConcrete(const ConcreteFunction& function)
{
    Rope out;
    for (const int object : function.bound)
        wire::putInt(out, Concrete::kBound, object);
    wire::putBytes(out, Concrete::kArguments, function.arguments);
    wire::putBytes(out, Concrete::kResults, function.results);
    return out;
}

/// Python converts the arguments to the input signature before it looks for a trace.
Rope specForArguments(std::string_view functionSpec, std::string_view arguments)
{
    const std::string_view declared = wire::findBytes(functionSpec, Function::kInputSignature);
    const auto former = specsIn(declared);
    const auto present = specsIn(arguments);
    Rope out = wire::withoutFields(functionSpec, {Function::kInputSignature});
    if (former && present && former->size() == present->size())
        wire::putMessage(out, Function::kInputSignature, withSpecs(declared, *present));
    else if (!declared.empty())
        wire::putBytes(out, Function::kInputSignature, declared);
    return out;
}

Rope objectThatDoesNothing()
{
    const Rope version = wire::message({{fields::Versions::kProducer, 1}, {fields::Versions::kMinConsumer, 1}});
    const Rope user = wire::message({{User::kIdentifier, "_generic_user_object"}, {User::kVersion, version}});
    return wire::message({{Kind::kUser, user}});
}

} // namespace

ObjectGraph::ObjectGraph(std::string_view message)
{
    for (const wire::Field& field : wire::Fields(message)) {
        if (field.number == Objects::kObject)
            m_objects.push_back(field.bytes());
        else if (field.number == Objects::kFunction)
            m_functions.emplace(field.key(), decodeConcrete(field.value()));
    }
    if (m_objects.empty())
        return;
    for (const auto& [name, object] : childrenOf(0)) {
        if (name == "signatures" && identifierOf(m_objects[object]) == "signature_map")
            m_signatureMap = object;
    }
    if (m_signatureMap >= 0)
        std::ranges::copy(childrenOf(m_signatureMap), std::inserter(m_signatures, m_signatures.end()));
}

std::vector<std::pair<std::string, int>> ObjectGraph::childrenOf(int object) const
{
    std::vector<std::pair<std::string, int>> children;
    for (const wire::Field& field : wire::findAll(m_objects[object], Child::kInObject)) {
        const std::int64_t child = wire::findInt(field.bytes(), Child::kId);
        if (child >= 0 && child < std::ssize(m_objects))
            children.emplace_back(wire::findBytes(field.bytes(), Child::kName), static_cast<int>(child));
    }
    return children;
}

std::vector<std::string> ObjectGraph::functionsOf(int object) const
{
    std::vector<std::string> names;
    if (object < 0 || object >= std::ssize(m_objects))
        return names;
    for (const int kind : {Kind::kFunction, Kind::kBareFunction})
        append(names,
               mapped(wire::findAll(wire::findBytes(m_objects[object], kind), Function::kName), &wire::Field::string));
    return names;
}

const ConcreteFunction* ObjectGraph::find(const std::string& function) const
{
    return findIn(m_functions, function);
}

std::string ObjectGraph::functionOfSignature(const std::string& name) const
{
    const std::vector<std::string> functions = functionsOf(valueOr(findIn(m_signatures, name), -1));
    return functions.empty() ? "" : functions.front();
}

std::map<int, std::string> ObjectGraph::constants() const
{
    std::map<int, std::string> nodes;
    for (int object = 0; object < std::ssize(m_objects); ++object) {
        if (const std::string_view constant = wire::findBytes(m_objects[object], Kind::kConstant); !constant.empty())
            nodes.emplace(object, wire::findBytes(constant, 1));
    }
    return nodes;
}

std::set<std::string> ObjectGraph::functionsOfResources() const
{
    std::vector<std::string> names;
    for (int object = 0; object < std::ssize(m_objects); ++object) {
        for (const wire::Field& field : wire::Fields(m_objects[object])) {
            if (field.number == Kind::kSaveable) {
                for (const int part : {Saveable::kSave, Saveable::kRestore})
                    append(names, functionsOf(static_cast<int>(wire::findInt(field.value(), part))));
            } else if (field.number == Kind::kResource) {
                for (const auto& child : childrenOf(object))
                    append(names, functionsOf(child.second));
            }
        }
    }
    return {names.begin(), names.end()};
}

std::vector<Callable> ObjectGraph::callables() const
{
    if (m_objects.empty())
        return {};
    const std::set<std::string> reserved = functionsOfResources();
    std::vector<Callable> found;
    std::vector<std::pair<std::string, int>> open{{"", 0}};
    std::set<int> seen{0, m_signatureMap};
    for (std::size_t next = 0; next < open.size(); ++next) {
        const auto [path, object] = open[next];
        std::vector<std::string> functions = functionsOf(object);
        std::erase_if(functions, [&](const std::string& name) { return reserved.contains(name); });
        if (!functions.empty())
            found.push_back({path, std::move(functions)});
        constexpr std::size_t kLongestPath = 200;
        for (const auto& [name, child] : childrenOf(object)) {
            if (seen.insert(child).second)
                open.emplace_back((path.empty() ? name : fmt::format("{}.{}", path, name)).substr(0, kLongestPath),
                                  child);
        }
    }
    return found;
}

bool ObjectGraph::hasKerasLayers() const
{
    return std::ranges::any_of(m_objects,
                               [](std::string_view object) { return identifierOf(object).starts_with("_tf_keras"); });
}

void ObjectGraph::copySignatures(const std::vector<ServingSignature>& edited)
{
    const std::map<std::string, int> inFile = std::exchange(m_signatures, {});
    for (const ServingSignature& signature : edited) {
        if (const int* object = findIn(inFile, signature.copyOf.value_or(signature.name)))
            m_signatures.emplace(signature.name, *object);
    }
}

void ObjectGraph::keepOnlySignatures(const std::vector<std::string>& names)
{
    std::erase_if(m_signatures, [&](const auto& entry) { return !std::ranges::binary_search(names, entry.first); });
}

bool ObjectGraph::setSignature(const ServingSignature& signature, const std::string& function, std::vector<int> bound)
{
    if (m_signatureMap < 0)
        return false;
    m_functions[function] = {std::move(bound), keywordArguments(signature.inputs).flatten(),
                             dictOfSpecs(signature.outputs).flatten()};
    Rope bare;
    wire::putBytes(bare, BareFunction::kName, function);
    for (const SignatureTensor& input : signature.inputs)
        wire::putBytes(bare, BareFunction::kKeyword, input.key);
    wire::putInt(bare, BareFunction::kPositional, signature.inputs.size() == 1 ? 1 : 0);
    // The spec has the defaults of the arguments, and holds as long as their names do.
    const auto old = m_signatures.find(signature.name);
    const std::string_view former =
        old != m_signatures.end() ? wire::findBytes(m_objects[old->second], Kind::kBareFunction) : "";
    const std::string_view spec = wire::findBytes(former, BareFunction::kSpec);
    if (!spec.empty() && std::ranges::equal(wire::findAll(former, BareFunction::kKeyword), signature.inputs, {},
                                            &wire::Field::bytes, &SignatureTensor::key))
        wire::putMessage(bare, BareFunction::kSpec, specForArguments(spec, m_functions[function].arguments));
    m_signatures[signature.name] = static_cast<int>(m_objects.size() + m_addedObjects.size());
    wire::putMessage(m_addedObjects.emplace_back(), Kind::kBareFunction, bare);
    return true;
}

void ObjectGraph::redirect(const std::string& old, const std::string& function, ConcreteFunction description)
{
    m_replacements[old] = function;
    m_functions[function] = std::move(description);
}

Rope ObjectGraph::encodeCallable(const wire::Field& kind) const
{
    const bool isBare = kind.number == Kind::kBareFunction;
    const int specField = isBare ? BareFunction::kSpec : Function::kSpec;
    const ConcreteFunction* redirected = nullptr;
    Rope content;
    for (const wire::Field& field : wire::Fields(kind)) {
        const auto replaced =
            field.number == Function::kName ? m_replacements.find(field.string()) : m_replacements.end();
        if (replaced == m_replacements.end()) {
            if (field.number != specField)
                content.append(field.whole);
        } else if (!replaced->second.empty()) {
            wire::putBytes(content, field.number, replaced->second);
            redirected = find(replaced->second);
        } else if (isBare) {
            return objectThatDoesNothing();
        }
    }
    const std::string_view spec = wire::findBytes(kind.bytes(), specField);
    if (!spec.empty() && redirected != nullptr)
        wire::putMessage(content, specField, specForArguments(spec, redirected->arguments));
    else if (!spec.empty())
        wire::putBytes(content, specField, spec);
    return wire::message({{kind.number, content}});
}

Rope ObjectGraph::encodeObject(int object) const
{
    Rope out;
    if (object == m_signatureMap) {
        for (const auto& [name, id] : m_signatures)
            wire::putMessage(out, Child::kInObject, wire::message({{Child::kId, id}, {Child::kName, name}}));
    }
    for (const wire::Field& field : wire::Fields(m_objects[object])) {
        if (field.number == Kind::kFunction || field.number == Kind::kBareFunction)
            out.append(encodeCallable(field));
        else if (field.number == Kind::kUser && !m_keepsMetadata)
            wire::putMessage(out, field.number, wire::withoutFields(field.bytes(), {User::kMetadata}));
        else if (field.number != Child::kInObject || object != m_signatureMap)
            out.append(field.whole);
    }
    return out;
}

Rope ObjectGraph::encode() const
{
    Rope out;
    for (int object = 0; object < std::ssize(m_objects); ++object)
        wire::putMessage(out, Objects::kObject, encodeObject(object));
    for (const Rope& object : m_addedObjects)
        wire::putMessage(out, Objects::kObject, object);
    for (const auto& [name, function] : m_functions)
        wire::putMapEntry(out, Objects::kFunction, name, encodeConcrete(function));
    return out;
}

} // namespace gm
