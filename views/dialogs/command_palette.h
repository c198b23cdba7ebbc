#pragma once

class QMenuBar;

namespace gm {

/// Lets the user find any command of the menus by typing words of it, and triggers it.
void runCommandPalette(QMenuBar& menus);

} // namespace gm
