#pragma once

namespace dusknet::api {

struct Threads {
    int count = 1;
    bool is_shared = false;  // it stands for all the cores, which the calls in progress divide among themselves
};

// Sets the calling thread's thread count for the length of one call into the library, and then puts back the caller's.
// Teams spin while they wait, so two that each took every core would both crawl.
class CoreShare {
public:
    explicit CoreShare(Threads threads);
    CoreShare(const CoreShare&) = delete;
    CoreShare& operator=(const CoreShare&) = delete;
    ~CoreShare();

private:
    int callers_own_;
};

}  // namespace dusknet::api
