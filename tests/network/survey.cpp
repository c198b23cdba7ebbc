// Holds the network of each model that is named to the rules of all networks. A SavedModel in a folder NAME-sm must
// also have the layers of the frozen NAME/model.pb beside it.
// Usage: graphmedic-network-survey MODEL...

#include "support/network_rules.h"

#include "base/text.h"
#include "formats/open.h"
#include "picture/picture_request.h"

#include <algorithm>
#include <iostream>

namespace gm {
namespace {

namespace fs = std::filesystem;

std::optional<Diagnosis> diagnosisAt(const fs::path& path)
{
    Result<Snapshot> model = openModel(path);
    if (!model)
        return std::nullopt;
    return diagnose(*std::move(model));
}

std::vector<std::string> onlyIn(const Network& one, const Network& other)
{
    std::vector<std::string> layers;
    std::ranges::set_difference(layersOf(one), layersOf(other), std::back_inserter(layers));
    return layers;
}

bool drawsNoise(const Network& network)
{
    return std::ranges::any_of(network.boxes, [&](const NetworkBox& box) {
        return box.kind != NetworkBox::Kind::Side && std::ranges::any_of(box.nodes, [&](NodeRef node) {
                   return network.analysis->graph(node.graph).index.op(node.node).find("Random") != std::string::npos;
               });
    });
}

int survey(std::span<char*> paths)
{
    int models = 0;
    int pairs = 0;
    int failures = 0;
    for (const fs::path path : paths) {
        const std::optional<Diagnosis> model = diagnosisAt(path);
        if (!model) {
            std::cout << "not a model: " << printable(path.string()) << '\n';
            continue;
        }
        ++models;
        const Network network = networkOf(*model);
        std::vector<std::string> breaches = brokenRulesOf(network, *model);
        const std::string folder = path.parent_path().string();
        if (const std::optional<Diagnosis> twin = folder.ends_with("-sm")
                                                      ? diagnosisAt(folder.substr(0, folder.size() - 3) + "/model.pb")
                                                      : std::nullopt) {
            const Network frozen = networkOf(*twin);
            // Keras 3 exports its Random layers in training mode, so the two then do compute different things.
            const bool isSameModel = drawsNoise(frozen) == drawsNoise(network);
            pairs += isSameModel ? 1 : 0;
            if (!isSameModel)
                std::cout << "saved in training mode: " << printable(path.string()) << '\n';
            else if (layersOf(frozen) != layersOf(network))
                breaches.push_back("only frozen: " + join(onlyIn(frozen, network)) +
                                   "; only saved: " + join(onlyIn(network, frozen)));
        }
        failures += breaches.empty() ? 0 : 1;
        if (!breaches.empty())
            std::cout << "FAIL " << printable(path.string() + ": " + joinFirst(breaches)) << '\n';
    }
    std::cout << models << " models, " << pairs << " of them beside their frozen form: " << failures << " fail\n";
    return failures == 0 && models > 0 ? 0 : 1;
}

} // namespace
} // namespace gm

int main(int argc, char** argv)
{
    return gm::survey({argv + 1, argv + argc});
}
