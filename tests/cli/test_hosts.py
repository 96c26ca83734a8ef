"""Two network namespaces, joined by a virtual cable, act as two hosts."""

import json
import os
import shutil
import subprocess
import sys
import time
import unittest

from command import BUILD, DEVICE, LAUNCHER, CommandTest, why_no_device

ADDRESSES = ["10.203.0.1", "10.203.0.2"]
PREFIX = f"weft-{os.getpid()}-"

# Stands in for ssh: runs a command in the namespace, and under the host name, of an address.
AGENT = f"""#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
name={PREFIX}${{1##*.}}
shift
exec ip netns exec "$name" unshare --uts sh -c "echo $name >/proc/sys/kernel/hostname; $*"
"""


def ip(*arguments):
    return subprocess.run(["ip", *arguments], check=True, capture_output=True, text=True).stdout


def namespace(address):
    return PREFIX + address.rsplit(".", 1)[1]


def why_not():
    if os.geteuid() != 0 or not shutil.which("ip"):
        return "it needs root and the ip command"
    naming = "ip link add type veth && echo weft >/proc/sys/kernel/hostname"
    trial = ["ip", "netns", "exec", PREFIX, "unshare", "--uts", "sh", "-c", naming]
    try:
        ip("netns", "add", PREFIX)
        allowed = subprocess.run(trial, check=False, capture_output=True).returncode == 0
        ip("netns", "delete", PREFIX)
    except subprocess.CalledProcessError:
        allowed = False
    if not allowed:
        return "this system allows no network namespaces"
    return why_no_device()


class TwoHosts(CommandTest):
    def setUp(self):
        super().setUp()
        names = [namespace(address) for address in ADDRESSES]
        for name in names:
            ip("netns", "add", name)
            self.addCleanup(ip, "netns", "delete", name)
        far_end = ["peer", "name", "cable", "netns", names[1]]
        ip("-n", names[0], "link", "add", "cable", "type", "veth", *far_end)
        for name, address in zip(names, ADDRESSES, strict=False):
            ip("-n", name, "address", "add", f"{address}/24", "dev", "cable")
            for link in ("lo", "cable"):
                ip("-n", name, "link", "set", link, "up")
        while any("state UP" not in ip("-n", name, "link", "show", "cable") for name in names):
            time.sleep(0.05)
        self.agent = self.write("agent", AGENT)
        self.agent.chmod(0o755)

    def launch(self, *arguments):
        banner = subprocess.run([LAUNCHER[0], "--version"], check=True, capture_output=True).stdout
        if b"HYDRA" in banner:
            hosts = f"-launcher rsh -launcher-exec {self.agent} -iface cable -hosts"
        else:
            hosts = f"--mca plm_rsh_agent {self.agent} --mca btl self,tcp --host"
        command = [LAUNCHER[0], *hosts.split(), ",".join(ADDRESSES), "-n", "2", BUILD / "weft"]
        result = subprocess.run(
            [self.agent, ADDRESSES[0], *command, *arguments, "--device", DEVICE, "--json"],
            env=os.environ | {"UCX_TLS": "tcp,self"},
            capture_output=True,
            timeout=120,
            check=False,
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def test_a_product_crosses_the_cable(self):
        matrix = "random:100000:1000000"
        crossed = self.launch("spmv", matrix, "--repeat", "20")
        alone = self.report("spmv", matrix)
        self.assertAlmostEqual(crossed["norm_y"] / alone["norm_y"], 1, 12)
        self.assertNotIn("ipc", crossed["layout"])
        cable = json.loads(ip("-n", namespace(ADDRESSES[0]), "-j", "-s", "link", "show", "cable"))
        nearly_half_of_x = 45000 * 8
        self.assertGreater(cable[0]["stats64"]["rx"]["bytes"], 20 * nearly_half_of_x)


if __name__ == "__main__":
    if reason := why_not():
        print("skipped:", reason)
        sys.exit(77)
    unittest.main()
