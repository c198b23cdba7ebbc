// Sets mimalloc up, in each program that links this file.

#include <mimalloc.h>

#include <new>

namespace {

[[maybe_unused]] const bool isSetUp = [] {
    // Page faults would take a tenth of the time on a large graph.
    mi_option_enable(mi_option_large_os_pages);
    // Without a handler, mimalloc ends the program when memory runs out.
    std::set_new_handler([] { throw std::bad_alloc(); });
    return true;
}();

} // namespace
