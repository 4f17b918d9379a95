/* dusknet's C interface: detection in colour and depth from memory, the depth tools, training and evaluation.
 *
 * No function prints, ends the process or keeps a pointer to its arguments, and all may be called on any thread.
 * `settings` is NULL, or a NULL-terminated list of "key=value" with the keys of the program's flags, such as
 * {"depth_scale=1000", "camera=615,615,320,240", NULL}. docs/library.md lists them.
 */
#ifndef DUSKNET_H
#define DUSKNET_H

#include <stddef.h>
#include <stdint.h>

#define DUSKNET_VERSION "0.1.0"
#define DUSKNET_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-use-using) */

/* On failure, a function's outputs are NULL or 0, and dusknet_error() says why. */
typedef enum dusknet_status { DUSKNET_OK, DUSKNET_ERROR, DUSKNET_OUT_OF_MEMORY } dusknet_status;

/* The text of this thread's last failure. It lasts until the next one. */
DUSKNET_API const char* dusknet_error(void);

DUSKNET_API const char* dusknet_version(void);

/* Frees objects and text that the library returned. NULL is fine, here and for all that frees or closes. */
DUSKNET_API void dusknet_free(void* memory);

/* Hands the library's remarks, such as "Saved backup/a_last.weights", to `log`; without one they are dropped. It
 * serves the whole process, and is called on any thread, one call at a time. */
typedef void (*dusknet_log)(int is_warning, const char* text, void* context);
DUSKNET_API void dusknet_set_log(dusknet_log log, void* context);

/* Images */

typedef enum dusknet_format {
    DUSKNET_RGB = 1, /* these five have a byte for each channel */
    DUSKNET_BGR,
    DUSKNET_RGBA,
    DUSKNET_BGRA,
    DUSKNET_GREY,
    DUSKNET_UINT16, /* these two have one channel */
    DUSKNET_FLOAT32
} dusknet_format;

/* A view of somebody's pixels. All zeros means that there is no image. */
typedef struct dusknet_image {
    const void* data; /* the top left pixel */
    int32_t width, height;
    int32_t format;    /* a dusknet_format */
    int32_t on_device; /* not 0 if `data` is in the memory of the detector's GPU */
    int64_t stride;    /* bytes from a row to the one below it; 0 for no gaps, and negative for bottom-up rows */
} dusknet_image;

/* In pixels of the colour image, with pixel centres counted from 0. */
typedef struct dusknet_camera {
    float fx, fy, cx, cy;
} dusknet_camera;

/* What the cameras saw at one moment. Leave at zero what you do not have. Give at most one of depth, disparity and
 * right. The images show the same view, at any resolution, unless calibration= says how they differ. */
typedef struct dusknet_frame {
    dusknet_image colour;    /* also the left image of a stereo pair */
    dusknet_image depth;     /* UINT16 or FLOAT32; 0, 65535, NaN, infinity and negatives are "no reading" */
    dusknet_image disparity; /* FLOAT32 pixels, or UINT16 pixels times 256 */
    dusknet_image right;
    dusknet_image image;   /* thermal, infrared or ready-made HHA, for a cfg with source=image */
    dusknet_camera camera; /* instead of the setting camera= */
    float depth_scale;     /* instead of depth_scale=: units a metre, such as 1000 for millimetres */
    void* stream;          /* the cudaStream_t that writes its on_device images; NULL for the default stream */
} dusknet_frame;

/* Decodes a file as the program does: a 16-bit or float map keeps its values, and a picture becomes RGB. */
DUSKNET_API dusknet_status dusknet_read_image(const char* path, dusknet_image** image);

/* For images that the library returned. */
DUSKNET_API void dusknet_free_image(dusknet_image* image);

/* Detection */

typedef struct dusknet_object {
    int32_t frame; /* its index in the batch */
    int32_t class_id;
    float score;
    float left, top, right, bottom; /* in pixels; a box may reach past the image's edge */
    float distance;                 /* metres along the optical axis, or NaN without readings */
    float x, y, z;                  /* metres right, down and forward, or NaN without a distance or a camera */
} dusknet_object;

typedef struct dusknet_detector dusknet_detector;

/* With NULL for both `cfg` and `weights`, loads the people model that comes with the library. */
DUSKNET_API dusknet_status dusknet_open(const char* cfg, const char* weights, const char* const* settings,
                                        dusknet_detector** detector);
DUSKNET_API void dusknet_close(dusknet_detector* detector);

/* Finds the objects of any number of frames, frame by frame and from left to right. Calls on one detector take turns;
 * those on several run side by side. */
DUSKNET_API dusknet_status dusknet_detect(dusknet_detector* detector, const dusknet_frame* frames, size_t frame_count,
                                          dusknet_object** objects, size_t* object_count);

/* These texts last as long as the detector. A class's name is NULL from the first class_id that does not exist. */
DUSKNET_API const char* dusknet_class_name(const dusknet_detector* detector, int32_t class_id);
DUSKNET_API const char* dusknet_device_name(const dusknet_detector* detector);

/* The depth tools, on images in host memory. A rig holds the settings, and the tables made from a calibration. */

typedef struct dusknet_rig dusknet_rig;

DUSKNET_API dusknet_status dusknet_open_rig(const char* const* settings, dusknet_rig** rig);
DUSKNET_API void dusknet_close_rig(dusknet_rig* rig);

/* Colour and depth give FLOAT32 metres with the holes filled. A void stays 0. */
DUSKNET_API dusknet_status dusknet_fill(dusknet_rig* rig, const dusknet_frame* frame, dusknet_image** metres);

/* Depth gives its HHA encoding as RGB. `raw` is NULL, or the depth before it was filled, to say which are readings. */
DUSKNET_API dusknet_status dusknet_hha(dusknet_rig* rig, const dusknet_frame* frame, const dusknet_image* raw,
                                       dusknet_image** hha);

/* Colour and right give the left image's disparity, in FLOAT32 pixels, with 0 for no match. */
DUSKNET_API dusknet_status dusknet_stereo(dusknet_rig* rig, const dusknet_frame* frame, dusknet_image** disparity);

/* Depth gives FLOAT32 metres in the colour camera's view. Colour is needed if calibration= does not state its size. */
DUSKNET_API dusknet_status dusknet_register(dusknet_rig* rig, const dusknet_frame* frame, dusknet_image** metres);

/* Training and evaluation, on the files that a .data file names */

typedef struct dusknet_progress {
    int32_t step, last_step;
    float loss, average_loss, rate;
    float seconds; /* of this step */
    float map;     /* NaN, unless map=1 measured it at this step */
} dusknet_progress;

/* Called after each step, on the caller's thread. Return 0 to go on, and anything else to save and stop. */
typedef int (*dusknet_on_step)(const dusknet_progress* progress, void* context);

/* `detector train`. `weights` and `on_step` may be NULL. `checkpoint` is the path of the newest weights. */
DUSKNET_API dusknet_status dusknet_train(const char* data, const char* cfg, const char* weights,
                                         const char* const* settings, dusknet_on_step on_step, void* context,
                                         char** checkpoint);

/* `detector map`, with the text of its -out file. `cfg` and `weights` are as for dusknet_open(). */
DUSKNET_API dusknet_status dusknet_evaluate(const char* data, const char* cfg, const char* weights,
                                            const char* const* settings, char** json);

/* NOLINTEND(modernize-use-using) */
#ifdef __cplusplus
}
#endif
#endif
