#pragma once

// A network, worded and laid out. The window, `render` and the report all draw this.

#include "diagnosis/diagnosis.h"
#include "network/network.h"
#include "picture/faults.h"
#include "picture/lane_layout.h"

#include <set>

namespace gm {

constexpr double kBoxPadding = 9;
constexpr double kLineHeight = 15;
constexpr double kBadgeSize = 16;
constexpr double kScopeHeader = 28;
constexpr double kScopeMargin = 14;

struct PictureBox {
    /// A stub stands for a box that is drawn elsewhere, and saves a long edge.
    enum class Form : std::uint8_t { Plain, Round, Stub, Closed, Open };

    Form form = Form::Plain;
    BoxId box = kNoBox;
    std::string title;
    /// Behind the title.
    std::string details;
    std::string subtitle;
    std::vector<NetworkBox::Row> rows;
    FaultCount faults;
    int depth = 0;
    Spot corner;
    Extent size;
};

struct PictureWire {
    /// Positions among the boxes.
    int from = 0;
    int to = 0;
    std::string label;
    std::string fault;
    Severity severity = Severity::Note;
    /// The one link that it stands for, if it stands for just one.
    const NetworkLink* link = nullptr;
    std::vector<Spot> points;
    Spot labelCorner;
    Extent labelSize;
};

struct NetworkPicture {
    /// A box comes before its members.
    std::vector<PictureBox> boxes;
    std::vector<PictureWire> wires;
    Extent size;
};

/// With a box for whatever has a fault.
Network networkOf(const Diagnosis& diagnosis, NetworkOptions options = {});
/// The keys of the boxes that are open at first: the calls, for as long as the picture stays flat.
std::set<std::string> openAtFirst(const Network& network);
/// By box: the faults of its nodes, and of those of its members.
std::vector<FaultCount> countFaults(const Network& network, const Findings& findings);
NetworkPicture pictureOf(const Network& network, const Findings& findings, const std::set<std::string>& openKeys);

} // namespace gm
