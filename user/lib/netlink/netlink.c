// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>

#include <upmu_uapi.h>

#include "lib/error.h"
#include "netlink.h"

/* The kernel sizes a dump's messages by the largest buffer that the socket was read into. */
#define MESSAGE_SIZE 32768

static int no_module(void)
{
	return upmu_fail(ENOENT,
			 "the upmu module is not loaded; load it with 'sudo modprobe upmu'");
}

static int libnl_failed(int error)
{
	if (error == -NLE_OBJ_NOTFOUND)
		return no_module();
	return upmu_fail(
		error == -NLE_NOMEM ? ENOMEM : EIO,
		"cannot talk to the module over generic netlink (%s); check that no sandbox "
		"or limit forbids AF_NETLINK sockets",
		nl_geterror(error));
}

/* Asking for a family that is not there makes the kernel run modprobe, which takes milliseconds. */
static bool known_to_be_absent(void)
{
	return access("/sys/module/upmu", F_OK) && errno == ENOENT &&
	       !access("/sys/module/kernel", F_OK);
}

int upmu_netlink_open(struct upmu_netlink *link)
{
	const int on = 1;
	int err;

	if (known_to_be_absent())
		return no_module();
	link->socket = nl_socket_alloc();
	if (!link->socket)
		return libnl_failed(-NLE_NOMEM);
	err = genl_connect(link->socket);
	if (err < 0)
		goto close;
	setsockopt(nl_socket_get_fd(link->socket), SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on));
	setsockopt(nl_socket_get_fd(link->socket), SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on));
	nl_socket_set_msg_buf_size(link->socket, MESSAGE_SIZE);
	link->family = genl_ctrl_resolve(link->socket, UPMU_GENL_NAME);
	if (link->family >= 0)
		return 0;
	err = link->family;
close:
	upmu_netlink_close(link);
	return libnl_failed(err);
}

void upmu_netlink_close(struct upmu_netlink *link)
{
	nl_socket_free(link->socket);
	link->socket = NULL;
}

struct nl_msg *upmu_netlink_request(int family, uint8_t command, int flags)
{
	struct nl_msg *msg = nlmsg_alloc_size(MESSAGE_SIZE);

	if (msg && genlmsg_put(msg, NL_AUTO_PORT, NL_AUTO_SEQ, family, 0, flags, command,
			       UPMU_GENL_VERSION))
		return msg;
	nlmsg_free(msg);
	libnl_failed(-NLE_NOMEM);
	return NULL;
}

static struct nlattr *extended_ack(const struct nlmsghdr *ack, int type)
{
	int skip = sizeof(int);

	if (!(ack->nlmsg_flags & NLM_F_ACK_TLVS))
		return NULL;
	if (ack->nlmsg_type == NLMSG_ERROR) {
		const struct nlmsgerr *error = nlmsg_data(ack);

		skip += ack->nlmsg_flags & NLM_F_CAPPED ? NLMSG_HDRLEN : (int)error->msg.nlmsg_len;
	}
	return nla_find(nlmsg_attrdata(ack, skip), nlmsg_attrlen(ack, skip), type);
}

int upmu_netlink_ack_error(const struct nlmsghdr *ack)
{
	int code = nlmsg_datalen(ack) < (int)sizeof(int) ? 0 : -*(const int *)nlmsg_data(ack);
	const char *text = NULL;
	struct nlattr *message;

	if (code <= 0)
		return 0;
	message = extended_ack(ack, NLMSGERR_ATTR_MSG);
	if (message && memchr(nla_data(message), 0, nla_len(message)))
		text = nla_data(message);
	/* The netlink core points at the attribute that it refuses. The module gives a sentence alone. */
	if (text && !extended_ack(ack, NLMSGERR_ATTR_OFFS))
		return upmu_fail(code == ENOENT ? EOPNOTSUPP : code, "%s", text);
	/* The second is how a dump fails while the module is being unloaded. */
	if (code == ENOENT || code == EPROTONOSUPPORT)
		return no_module();
	if (code == EPERM || code == EACCES)
		return upmu_fail(code, "the kernel forbids this request; run it as root");
	if (code == ENOMEM)
		return upmu_fail(code, "the kernel is out of memory; free some and try again");
	if (code == EINTR)
		return upmu_fail(code, "a signal interrupted the request; try again");
	return upmu_fail(code,
			 "the module did not understand the request (%s); use a module and a "
			 "library of the same release",
			 text ? text : strerror(code));
}

/* Returns 1 after the last message of a reply. */
static int read_datagram(struct nlmsghdr *header, int size, upmu_netlink_reader *read,
			 void *context)
{
	for (; nlmsg_ok(header, size); header = nlmsg_next(header, &size)) {
		int err;

		if (header->nlmsg_flags & NLM_F_DUMP_INTR)
			return upmu_fail(EAGAIN, "the module's state keeps changing; try again");
		if (header->nlmsg_type == NLMSG_ERROR || header->nlmsg_type == NLMSG_DONE) {
			err = upmu_netlink_ack_error(header);
			return err ? err : 1;
		}
		err = read(header, context);
		if (err)
			return err;
	}
	return 0;
}

int upmu_netlink_talk(struct upmu_netlink *link, struct nl_msg *request, upmu_netlink_reader *read,
		      void *context)
{
	int result = nl_send_auto(link->socket, request);

	if (result < 0)
		return libnl_failed(result);
	do {
		struct sockaddr_nl sender;
		unsigned char *data;
		int size = nl_recv(link->socket, &sender, &data, NULL);

		if (size <= 0)
			return libnl_failed(size ? size : -NLE_MSG_TRUNC);
		result = sender.nl_pid ? 0 : read_datagram((void *)data, size, read, context);
		free(data);
	} while (!result);
	return result < 0 ? result : 0;
}

int upmu_netlink_subscribe(struct upmu_netlink *link)
{
	int changes = genl_ctrl_resolve_grp(link->socket, UPMU_GENL_NAME, UPMU_GENL_GROUP);
	int families = genl_ctrl_resolve_grp(link->socket, "nlctrl", "notify");
	int err = changes < 0 ? changes : families;

	if (err >= 0)
		err = nl_socket_add_memberships(link->socket, changes, families, 0);
	return err < 0 ? libnl_failed(err) : 0;
}

int upmu_netlink_wait(struct upmu_netlink *link)
{
	int fd = nl_socket_get_fd(link->socket);
	int flags = 0;
	char byte;

	/* ENOBUFS says that news was lost, which is news too. */
	while (recv(fd, &byte, 1, flags) >= 0 || errno == ENOBUFS)
		flags = MSG_DONTWAIT;
	if (errno == EAGAIN || errno == EINTR)
		return 0;
	return libnl_failed(-nl_syserr2nlerr(errno));
}
