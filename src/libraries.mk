LIBRARIES += -lfmt -lhwy -lstb -lpng -lexif -ltiff -lyaml-cpp
