"""An Ansible action that runs gapready on a host. It also runs on Python 2.7, hence the type comments.

It answers with the name of a file that holds what the host printed, which thus never passes through Ansible's
templates, or with a problem for gapready to word. GAPREADY_REQUEST names a JSON file, whose removal means "stop".
"""
from __future__ import absolute_import, unicode_literals

import contextlib
import io
import json
import os
import re
import signal
import tempfile
import threading
import time

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase

try:
    from shlex import quote
except ImportError:
    from pipes import quote

MYPY = False
if MYPY:
    from typing import Any, Dict, Iterator, Optional

CLEANUP_SECONDS = 10
REQUEST = os.environ["GAPREADY_REQUEST"]
HELLO = 'echo "$(date +%s.%N) $(uname -sm)"'
# Makes a private file, which the host itself removes after so many seconds if the connection is lost.
STAGE = (
    'file=$(mktemp) || exit; trap "" HUP; echo "$file"; '
    '{ for _ in $(seq %d); do [ -e "$file" ] && sleep 1; done; rm -f "$file"; } </dev/null >/dev/null 2>&1 &'
)


class Problem(Exception):
    """Why a host gave no answer: a code that gapready knows, and what the host printed."""

    def __init__(self, code, printed):
        # type: (str, str) -> None
        super(Problem, self).__init__()
        self.code = code
        self.printed = printed


class Stopped(BaseException):
    """Not an Exception, which Ansible would take as a reason to connect again."""


@contextlib.contextmanager
def deadline(seconds, lifeline):
    # type: (float, str) -> Iterator[None]
    """Raises Stopped in the block, and ends its ssh, once the time is up or the lifeline file is gone."""
    done = threading.Event()
    end = time.time() + seconds

    def watch():
        # type: () -> None
        while not done.wait(0.1):
            if time.time() > end or not os.path.exists(lifeline):
                os.kill(os.getpid(), signal.SIGUSR2)
                return

    def stop(_signal, _frame):
        # type: (int, Any) -> None
        if not done.is_set():
            previous = signal.signal(signal.SIGTERM, signal.SIG_IGN)
            os.killpg(os.getpid(), signal.SIGTERM)
            signal.signal(signal.SIGTERM, previous)
            raise Stopped()

    if os.getpgrp() != os.getpid():
        os.setpgid(0, 0)
    signal.signal(signal.SIGUSR2, stop)
    threading.Thread(target=watch).start()
    try:
        yield
    finally:
        done.set()


def text(value):
    # type: (Any) -> str
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else "%s" % (value,)


def message_of(error):
    # type: (Exception) -> str
    return text(getattr(error, "message", "") or error)


class ActionModule(ActionBase):
    staged = None  # type: Optional[str]

    def run(self, tmp=None, task_vars=None):
        # type: (Any, Any) -> Dict[str, Any]
        # While this file exists, gapready waits for us to clean up.
        with tempfile.NamedTemporaryFile(dir=os.path.dirname(REQUEST), prefix="busy-%d-" % os.getpid()):
            try:
                with io.open(REQUEST, encoding="utf-8") as file:
                    request = json.load(file)
                host = task_vars["inventory_hostname"]
                run = request["own"].get(host, request["common"])
                if not run:
                    raise Problem("skipped", "")
                with deadline(request["seconds"], REQUEST):
                    answer = self.greet(task_vars)
                    answer["file"] = self.save(self.deliver(request, answer["hello"], request["kept"].get(host), run))
            except Stopped:
                answer = {"problem": "timeout"}
            except Problem as problem:
                answer = {"problem": problem.code, "printed": self.redact(problem.printed, task_vars)}
            except Exception as error:
                answer = {"problem": "failed", "printed": self.redact(message_of(error), task_vars)}
            self.unstage()
        return {"changed": False, "gapready": answer}

    def greet(self, task_vars):
        # type: (Dict[str, Any]) -> Dict[str, Any]
        """Logs in, and has the host print its time and arch."""
        before = time.time()
        try:
            hello = self.marked(HELLO, sudoable=False)
        except AnsibleConnectionFailure as error:
            if "UNKNOWN port 65535" not in message_of(error) and "ssh_exchange_identification" not in message_of(error):
                raise
            hello = self.greet_without_persisting(task_vars)
        return {"hello": hello, "before": int(before * 1e6), "after": int(time.time() * 1e6)}

    def greet_without_persisting(self, task_vars):
        # type: (Dict[str, Any]) -> str
        """With ControlPersist, ssh drops what the ssh to a bastion prints. So this tries once more without it."""
        plain = "-o ControlPersist=no "
        if hasattr(self._play_context, "ssh_args"):  # up to Ansible 2.10, ssh takes them from here
            self._play_context.ssh_args = plain + (self._play_context.ssh_args or "")
        self._connection.set_option("ssh_args", plain + (self._connection.get_option("ssh_args") or ""))
        try:
            return self.marked(HELLO, sudoable=False)
        except AnsibleConnectionFailure as error:
            options = " ".join(text(task_vars.get("ansible_ssh_%s_args" % kind, "")) for kind in ("common", "extra"))
            # Before OpenSSH 8, a node that hangs up and a proxy that ends give the same message.
            if "UNKNOWN port 65535" not in message_of(error) and len(message_of(error).strip().splitlines()) < 2:
                raise
            raise Problem("proxy", " ".join(options.split()) + "\n" + message_of(error))

    def deliver(self, request, hello, reuse, run):
        # type: (Dict[str, Any], str, Optional[str], str) -> str
        """Gives node.sh its commands. The binary is sent unless the host still holds it."""
        uname = hello.partition(" ")[2]
        payload = request["payloads"].get(uname, {})
        if not payload.get("found"):
            raise Problem("arch", uname)
        can_pipe = self.can_pipe()
        if reuse:
            output = self.send(request, (reuse + run).encode("ascii"), can_pipe)
            if "\ngapready-failed gone" not in output:
                return output
        # Only a connection whose socket is gapready's is sure to end with the run.
        sockets = os.environ["ANSIBLE_SSH_CONTROL_PATH_DIR"]
        if self._connection.transport == "ssh" and os.path.isdir(sockets) and os.listdir(sockets):
            run += "keep\n"
        with open(payload["binary"], "rb") as file:
            binary = file.read()
        return self.send(request, ("load %d\n" % len(binary)).encode("ascii") + binary + run.encode("ascii"), can_pipe)

    def send(self, request, commands, can_pipe):
        # type: (Dict[str, Any], bytes, bool) -> str
        if can_pipe:
            output = self.shell(request["script"], in_data=commands)
        else:
            self.staged = self.marked(STAGE % request["seconds"], sudoable=False)
            with tempfile.NamedTemporaryFile(dir=os.path.dirname(REQUEST)) as file:
                file.write(commands)
                file.flush()
                self._transfer_file(file.name, self.staged)
            output = self.shell("exec <{0}; rm -f {0} 2>/dev/null; {1}".format(quote(self.staged), request["script"]))
            self.staged = None
        if "\ngapready-end" not in output:
            raise Problem("no-shell", output)
        return output

    def can_pipe(self):
        # type: () -> bool
        """Whether a command can be given standard input. It cannot where a terminal is needed to become root."""
        if not self._connection.has_pipelining:
            return False
        if hasattr(self._connection, "set_become_plugin"):
            method = getattr(self._connection.become, "name", None)
        else:
            method = self._play_context.become and self._play_context.become_method
        if method != "sudo":
            return not method
        result = self._low_level_execute_command("cat", in_data=b"\n")
        if result["rc"] != 0 and "tty" not in result["stderr"]:
            raise Problem("failed", result["stderr"] or result["stdout"])
        return result["rc"] == 0

    def shell(self, command, **options):
        # type: (str, **Any) -> str
        result = self._low_level_execute_command(command, **options)
        if result["rc"] != 0:
            printed = [line for line in (result["stdout"], result["stderr"]) if line.strip()]
            if not printed:
                raise Problem("status", text(result["rc"]))
            raise Problem("failed", "\n".join(printed))
        return result["stdout"]

    def marked(self, command, **options):
        # type: (str, **Any) -> str
        """The one line that a command prints, apart from whatever the login scripts print."""
        output = self.shell('line=$(%s) && echo "gapready<$line>"' % command, **options)
        found = re.search(r"gapready<(.+)>", output)
        if not found:
            raise Problem("no-shell", output)
        return found.group(1)

    def unstage(self):
        # type: () -> None
        if self.staged:
            try:
                with deadline(CLEANUP_SECONDS, "/"):
                    self.shell("rm -f " + quote(self.staged), sudoable=False)
            except (Stopped, Exception):
                pass  # The host is lost, which the answer says already.

    @staticmethod
    def save(output):
        # type: (str) -> str
        with tempfile.NamedTemporaryFile(dir=os.path.dirname(REQUEST), prefix="output-", delete=False) as file:
            file.write(output.encode("utf-8", "replace"))
        return os.path.basename(file.name)

    def redact(self, message, task_vars):
        # type: (str, Dict[str, Any]) -> str
        """Hides this host's passwords, which a terminal on the way may have echoed."""
        secrets = [self._play_context.password, self._play_context.become_pass]
        secrets += [task_vars[name] for name in task_vars if re.match(r"ansible_.*pass(word)?$", name)]
        for secret in sorted((text(secret) for secret in secrets if secret), key=len, reverse=True):
            message = re.sub(r"(?<![A-Za-z0-9])%s(?![A-Za-z0-9])" % re.escape(secret), "***", message)
        return message
