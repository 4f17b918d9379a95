#include "eval/validation_set.h"

#include <algorithm>

#include "core/error.h"
#include "core/parallel.h"
#include "dataset/coco.h"
#include "dataset/survey.h"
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
    set.kitti_objects.resize(set.data.samples.size());
    parallel_for(std::ssize(set.kitti_objects), [&](int64_t i) {
        if (const auto path = find_label_file(set.data.samples[i].files.first))
            set.kitti_objects[i] = read_kitti_objects(*path);
    });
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
    ValidationSet set{.names{names.begin(), names.end()}, .metric = metric};
    if (metric == Metric::kitti) list_of(data, Split::valid);  // its rules read the label files, which @synth lacks
    if (metric == Metric::coco && data.valid && is_coco_file(*data.valid)) {
        Survey survey = survey_list(data, Split::valid, reader, names, check);
        if (survey.coco) add_coco_truths(set, *survey.coco);
        set.data = accept_survey(std::move(survey), data.valid->string());
    } else {
        set.data = open_data_set(data, Split::valid, reader, names, check);
    }
    if (data.difficult) add_difficult(set, open_data_set(data, Split::difficult, reader, names, Check::labels));
    if (metric == Metric::kitti) add_kitti_objects(set);
    return set;
}

}  // namespace dusknet
