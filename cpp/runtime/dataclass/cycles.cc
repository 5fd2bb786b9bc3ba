// An object is garbage if it is not reached from one that has more references than tracked objects
// account for. A library changes containers under no lock, so one is read only once all references
// to it are accounted for: then the only way to it is through fields that no other thread is using.
#include "dataclass/cycles.h"

#include <tvm/ffi/reflection/registry.h>

#include <algorithm>
#include <unordered_map>

#include "core/onlookers.h"
#include "core/signals.h"
#include "members/contents.h"
#include "platform/locks.h"

namespace tvm::ffi::runtime {
namespace {

using namespace impl;

constexpr size_t kLeastGrowth = 256;

struct Tracked {
  TVMFFIObject* object;
  const Links* links;
};

// Under Mutex::kCycles. An object's padding holds its place, counted from 1.
struct Registry {
  std::vector<Tracked> objects;
  // The net number of new objects since the last search, and how many make another worth its cost.
  size_t growth = 0, allowed_growth = kLeastGrowth;
  TVMFFIObject* when_due = nullptr;
};

TVMFFIObject*& HandleAt(TVMFFIObject* object, int64_t offset) {
  return *reinterpret_cast<TVMFFIObject**>(reinterpret_cast<char*>(object) + offset);
}

TVMFFIAny& ValueAt(TVMFFIObject* object, int64_t offset) {
  return *reinterpret_cast<TVMFFIAny*>(reinterpret_cast<char*>(object) + offset);
}

// A weak reference could become a strong one, so it counts as another.
bool HasOnly(const TVMFFIObject* object, uint64_t references) {
  return __atomic_load_n(&object->combined_ref_count, __ATOMIC_ACQUIRE) == kWeakOne + references;
}

class Search {
 public:
  explicit Search(const std::vector<Tracked>& objects)
      : objects_(objects), references_(objects.size()), is_live_(objects.size()) {}

  std::vector<Tracked> Garbage() {
    for (const Tracked& each : objects_) Follow<&Search::Count>(each.object);
    steps_ = 0;
    for (size_t i = 0; i < objects_.size(); ++i) {
      // With no reference at all, it is being freed.
      if (is_live_[i] || (references_[i] != 0 && HasOnly(objects_[i].object, references_[i]))) {
        continue;
      }
      is_live_[i] = true;
      Follow<&Search::Mark>(objects_[i].object);
    }
    std::vector<Tracked> garbage;
    for (size_t i = 0; i < objects_.size(); ++i) {
      if (!is_live_[i]) garbage.push_back(objects_[i]);
    }
    return garbage;
  }

  // What the live objects cost to walk.
  size_t steps() const { return steps_; }

 private:
  struct Shared {
    uint64_t references = 0;
    bool is_readable = false;
  };

  static bool IsTracked(const TVMFFIObject* object) { return object->deleter == &DeleteTracked; }

  // These two meet a reference, and return whether to follow those that its object holds.
  bool Count(TVMFFIObject* object) {
    if (IsTracked(object)) return ++references_[object->__padding - 1], false;
    if (IsUnique(object)) return true;
    Shared& shared = containers_[object];
    return shared.is_readable = HasOnly(object, ++shared.references);
  }

  bool Mark(TVMFFIObject* object) {
    if (IsTracked(object)) return !std::exchange(is_live_[object->__padding - 1], true);
    auto shared = containers_.find(object);
    return shared == containers_.end() || std::exchange(shared->second.is_readable, false);
  }

  template <bool (Search::*kMeet)(TVMFFIObject*)>
  void Follow(TVMFFIObject* start) {
    auto meet = [&](const TVMFFIAny& value) {
      ++steps_;
      bool leads_on =
          IsSequence(value) || IsMapping(value) || (HoldsObject(value) && IsTracked(value.v_obj));
      if (leads_on && (this->*kMeet)(value.v_obj)) waiting_.push_back(value.v_obj);
    };
    for (waiting_.push_back(start); !waiting_.empty();) {
      TVMFFIObject* object = waiting_.back();
      waiting_.pop_back();
      if (IsTracked(object)) {
        const Links& links = *objects_[object->__padding - 1].links;
        for (int64_t offset : links.handles) meet(ObjectValue(HandleAt(object, offset)));
        for (int64_t offset : links.values) meet(ValueAt(object, offset));
      } else if (IsSequenceType(object->type_index)) {
        const TVMFFISeqCell& cell = SeqCell(object);
        std::for_each(Items(cell), Items(cell) + cell.size, meet);
      } else {
        const Table& table = TableOf(object);
        for (uint64_t at = table.begin(); at != kNoPosition; at = table.next(at)) {
          meet(table.at(at).key);
          meet(table.at(at).value);
        }
      }
    }
  }

  const std::vector<Tracked>& objects_;
  std::vector<uint32_t> references_;
  std::vector<char> is_live_;
  std::unordered_map<TVMFFIObject*, Shared> containers_;
  std::vector<TVMFFIObject*> waiting_;
  size_t steps_ = 0;
};

// A callback of Python's collector. Garbage of either kind may be all that holds some of the other.
void CollectCycles(const String& phase, const Map<String, Any>& info) {
  if (info.at("generation").cast<int>() != 2) return;
  if (phase != "start" && info.at("collected").cast<int64_t>() == 0) return;
  // Every cycle that was found passes through a field. What those held is released after the lock.
  std::vector<Any> held;
  auto lock = Acquire(Mutex::kCycles);
  if (!IsInHost() || OthersLookOn()) return;
  Registry& registry = Immortal<Registry>();
  Search search(registry.objects);
  std::vector<Tracked> garbage = search.Garbage();
  registry.growth = 0;
  registry.allowed_growth = std::max(kLeastGrowth, search.steps() / 4);
  size_t count = 0;
  for (auto [object, links] : garbage) count += links->handles.size() + links->values.size();
  held.reserve(count);
  for (auto [object, links] : garbage) {
    for (int64_t offset : links->handles) {
      held.push_back(Any::Adopt(ObjectValue(std::exchange(HandleAt(object, offset), nullptr))));
    }
    for (int64_t offset : links->values) {
      held.push_back(Any::Adopt(std::exchange(ValueAt(object, offset), {})));
    }
  }
}

void WatchCycles(Function when_due, bool has_gil) {
  if (has_gil) TrustTheGil();
  auto lock = Acquire(Mutex::kCycles);
  Immortal<Registry>().when_due = Any(std::move(when_due)).Detach().v_obj;  // kept for good
}

}  // namespace

void Track(TVMFFIObject* object, const Links& links) {
  auto lock = Acquire(Mutex::kCycles);
  Registry& registry = Immortal<Registry>();
  registry.objects.push_back({object, &links});
  object->__padding = registry.objects.size();
  if (++registry.growth < registry.allowed_growth || !registry.when_due || !IsInHost()) return;
  registry.growth = 0;
  Function when_due = Read<Function>(ObjectValue(registry.when_due));
  lock.unlock();
  when_due();
}

void Untrack(TVMFFIObject* object) noexcept {
  auto lock = Acquire(Mutex::kCycles);
  if (object->__padding == 0) return;
  std::vector<Tracked>& objects = Immortal<Registry>().objects;
  objects.back().object->__padding = object->__padding;
  objects[std::exchange(object->__padding, 0) - 1] = objects.back();
  objects.pop_back();
  if (size_t& growth = Immortal<Registry>().growth) --growth;
}

TVM_FFI_STATIC_INIT_BLOCK() {
  using reflection::arg, reflection::keep_gil;
  reflection::GlobalDef()
      .def("ffi._CollectCycles", CollectCycles,
           "Free the objects of classes defined in Python that only cycles keep alive.",
           arg("phase"), arg("info"), keep_gil())
      .def("ffi._WatchCycles", WatchCycles,
           "Have `when_due` called once enough new objects may be in cycles.", arg("when_due"),
           arg("has_gil"), keep_gil());
}

}  // namespace tvm::ffi::runtime
