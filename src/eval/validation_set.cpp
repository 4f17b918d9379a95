#include "eval/validation_set.h"

#include <algorithm>

#include "core/error.h"
#include "dataset/coco.h"
#include "eval/pixel_box.h"

namespace dusknet {
namespace {

void add_difficult(ValidationSet& set, const DataSet& difficult) {
    std::vector<Sample>& samples = set.data.samples;
    if (difficult.samples.size() != samples.size())
        fail("the difficult= list has {} images and the valid= list {}, but they go together line by line",
             difficult.samples.size(), samples.size());
    for (size_t i = 0; i < samples.size(); ++i)
        std::ranges::copy(difficult.samples[i].labels, std::back_inserter(samples[i].difficult));
}

void add_kitti_objects(ValidationSet& set) {
    if (std::ranges::none_of(set.names, is_kitti_class))
        fail("-metric kitti needs a class named Car, Pedestrian or Cyclist");
    for (const Sample& sample : set.data.samples) {
        const auto path = find_label_file(sample.files.first);
        set.kitti_objects.push_back(path ? read_kitti_objects(*path) : std::vector<KittiObject>());
    }
}

// As pycocotools takes them: unclipped, with the boxes that have no area, and heeding no flag but iscrowd.
void add_coco_truths(ValidationSet& set, const CocoSet& coco) {
    std::map<std::string, int> classes;
    for (const auto& [id, name] : coco.categories)
        if (const auto class_id = find_class(name, set.names)) classes[id] = *class_id;
    for (const CocoSet::Image& image : coco.images) {
        set.coco_ids.push_back(image.id);
        std::vector<CocoImage::Truth>& truths = set.coco_truths.emplace_back();
        for (const CocoSet::Annotation& it : image.annotations)
            if (const auto known = classes.find(it.category); known != classes.end())
                truths.push_back({known->second, it.box, it.area.value_or(area(it.box)),
                                  it.standing == Standing::crowd ? Standing::crowd : Standing::ordinary});
    }
}

}  // namespace

ValidationSet open_validation_set(const DataFile& data, const FrameReader& reader, std::span<const std::string> names,
                                  Metric metric, Check check) {
    ValidationSet set{open_data_set(data, Split::valid, reader, names, check), {names.begin(), names.end()}, metric};
    if (data.difficult) add_difficult(set, open_data_set(data, Split::difficult, reader, names, Check::labels));
    if (metric == Metric::kitti) add_kitti_objects(set);
    if (metric == Metric::coco && is_coco_file(*data.valid)) add_coco_truths(set, read_coco(*data.valid));
    return set;
}

}  // namespace dusknet
