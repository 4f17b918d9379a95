/* Finds the people in a colour image and its depth map, through the C interface.
 *   cc detect.c $(pkg-config --cflags --libs dusknet) -o detect
 *   ./detect colour.png depth.png depth_scale=1000 camera=615,615,320,240
 */
#include <dusknet.h>
#include <math.h>
#include <stdio.h>

static void print_object(const dusknet_detector* detector, const dusknet_object* it) {
    printf("%s %.4f box %.1f %.1f %.1f %.1f", dusknet_class_name(detector, it->class_id), it->score, it->left, it->top,
           it->right, it->bottom);
    if (!isnan(it->distance)) printf(" distance %.3f", it->distance);
    if (!isnan(it->x)) printf(" position %.3f %.3f %.3f", it->x, it->y, it->z);
    printf("\n");
}

int main(int argc, char** argv) {
    if (argc < 3) {
        fprintf(stderr, "usage: %s COLOUR DEPTH [key=value...]\n", argv[0]);
        return 2;
    }
    dusknet_detector* detector = NULL;
    dusknet_image *colour = NULL, *depth = NULL;
    dusknet_object* objects = NULL;
    size_t count = 0;

    dusknet_status status = dusknet_open(NULL, NULL, (const char* const*)(argv + 3), &detector);
    if (status == DUSKNET_OK) status = dusknet_read_image(argv[1], &colour);
    if (status == DUSKNET_OK) status = dusknet_read_image(argv[2], &depth);
    if (status == DUSKNET_OK) {
        /* A camera's buffer would be: .colour = {pixels, width, height, DUSKNET_BGR} */
        const dusknet_frame frame = {.colour = *colour, .depth = *depth};
        status = dusknet_detect(detector, &frame, 1, &objects, &count);
    }
    if (status != DUSKNET_OK) fprintf(stderr, "error: %s\n", dusknet_error());
    for (size_t i = 0; i < count; ++i) print_object(detector, &objects[i]);

    dusknet_free(objects);
    dusknet_free_image(depth);
    dusknet_free_image(colour);
    dusknet_close(detector);
    return status == DUSKNET_OK ? 0 : 1;
}
