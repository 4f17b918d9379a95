SOURCES += cuda/absent.cpp
