#include "openvino/ir_extras.h"

#include "base/random_bytes.h"
#include "base/text.h"
#include "model/layer.h"

#include <pugixml.hpp>

#include <random>
#include <sstream>

namespace gm {
namespace {

void dropNotes(const pugi::xml_document& document)
{
    for (const char* query : {"//rt_info", "/net/*[not(self::layers or self::edges)]"}) {
        while (const pugi::xml_node element = document.select_node(query).node())
            element.parent().remove_child(element);
    }
}

void replaceNames(const pugi::xml_document& document)
{
    for (const pugi::xpath_node& names : document.select_nodes("//port/@names | //layer/@output_names"))
        names.parent().remove_attribute(names.attribute());
    int number = 0;
    for (const pugi::xpath_node& name : document.select_nodes("/net/@name | //layer/@name"))
        name.attribute().set_value(fmt::format("n{}", number++).c_str());
    std::map<std::string, std::string> states;
    for (const pugi::xpath_node& id : document.select_nodes("//data/@variable_id"))
        id.attribute().set_value(
            states.try_emplace(id.attribute().value(), fmt::format("s{}", states.size())).first->second.c_str());
}

} // namespace

std::map<Port, std::vector<std::string>> tensorNamesOf(const Snapshot& snapshot, const TextFile& xml)
{
    std::map<Port, std::vector<std::string>> names;
    if (snapshot.dialect != Dialect::OpenVino)
        return names;
    std::map<std::int64_t, NodeId> nodes;
    for (const NodeId id : snapshot.main().nodes.ids()) {
        if (const std::int64_t* number = snapshot.main().nodes[id].attrs[layer::kId].integer())
            nodes[*number] = id;
    }
    pugi::xml_document document;
    document.load_buffer(xml.text.view().data(), xml.text.size());
    for (const pugi::xml_node element : document.child("net").child("layers").children("layer")) {
        const auto node = nodes.find(element.attribute("id").as_llong());
        int position = 0;
        for (const pugi::xml_node port : element.child("output").children("port")) {
            if (node != nodes.end())
                names[{node->second, position++}] = split(port.attribute("names").value(), ',');
        }
    }
    return names;
}

EncodedIr packIr(const EncodedIr& ir, Packing packing)
{
    pugi::xml_document document;
    document.load_buffer(ir.xml.data(), ir.xml.size());
    const Bytes weights(ir.weights.flatten());
    EncodedIr packed;
    std::size_t end = 0;
    std::mt19937 random(weights.size());
    for (const pugi::xpath_node& found : document.select_nodes("//layer//*[@offset and @size]")) {
        pugi::xml_attribute offset = found.node().attribute("offset");
        const std::string_view piece = weights.view().substr(std::min<std::size_t>(offset.as_ullong(), weights.size()),
                                                             found.node().attribute("size").as_ullong());
        const bool isNoise = packing.replacesBlobs && found.node().select_node("ancestor::layer[1][@type!='Const']");
        packed.weights.append(isNoise ? randomBytes(piece.size(), true, random) : weights.share(piece));
        offset.set_value(std::exchange(end, end + piece.size()));
    }
    if (packing.dropsNotes)
        dropNotes(document);
    if (packing.replacesNames)
        replaceNames(document);
    std::ostringstream text;
    document.save(text);
    packed.xml = std::move(text).str();
    return packed;
}

} // namespace gm
