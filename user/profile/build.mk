# SPDX-License-Identifier: MIT
upmu-profile_DESCRIPTION := Function profiler: the runtime behind upmu profile, and named zones
upmu-profile_USES := upmu
upmu-profile_LIBS := -ldl -lpthread
$(eval $(call library,upmu-profile,user/profile/runtime,$(call objects,user/profile/format)))

PROFILE_OBJ := $(B)/obj/user/profile

# The shared library takes the place of a few C and C++ library functions. The archive holds the
# same code under the names that the linker's --wrap option looks for.
$(B)/lib/libupmu-profile.so.$(SOVERSION): $(call objects,user/profile/interpose)
$(B)/lib/libupmu-profile.a: $(patsubst %,$(PROFILE_OBJ)/wrap/%.o,jump catch clone)

$(PROFILE_OBJ)/wrap/%.o: EXTRA_CFLAGS += -DUPMU_WRAP
$(PROFILE_OBJ)/wrap/%.o: user/profile/interpose/%.c VERSION $(B)/obj/settings
	$(compile)

# Binding a symbol lazily needs kilobytes of stack, which a coroutine or a handler may not have.
$(B)/lib/libupmu-profile.so.$(SOVERSION): private EXTRA_LIBS += -Wl,-z,now -Wl,-z,nodelete

# The loader must take dlopen()'s caller for the program, whatever CFLAGS say.
$(PROFILE_OBJ)/interpose/load.o: EXTRA_CFLAGS += -O2 -foptimize-sibling-calls -fno-lto

# The runtime is loaded into programs that have no shadow memory of their own. A hook may run before
# there is thread-local storage, where the stack protector keeps its secret.
$(foreach folder,format runtime interpose wrap,$(PROFILE_OBJ)/$(folder)/%.o): \
	EXTRA_CFLAGS += -fno-stack-protector $(if $(SANITIZE),-fno-sanitize=address)

$(B)/obj/user/examples/sorts.o $(B)/obj/tests/guest/profile-work.o: \
	EXTRA_CFLAGS += -finstrument-functions
