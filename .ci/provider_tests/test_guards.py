"""What the provider refuses."""

import base64
import os
import socket
import ssl
import subprocess

import pytest

from subjects import NETWORK

SUBNETS = "Microsoft.Network/virtualNetworks/subnets@2024-05-01"


def test_a_subnet_named_dot_dot_does_not_reach_its_network(kit, tofu):
    kit.seed(NETWORK.path)
    NETWORK.configure(tofu, type=SUBNETS, parent=NETWORK.path, name="..")
    assert "cannot be part of a resource's id" in tofu.apply(status=1)

    NETWORK.configure(tofu, type=SUBNETS, parent=NETWORK.path, name="a")
    to_import = f"{SUBNETS}:{NETWORK.path}/subnets/.."
    output = tofu.run("import", f"{NETWORK.kind}.it", to_import, status=1)
    assert "cannot be part of a resource's id" in output
    assert (kit.ledger()["requests"], tofu.saved()) == (0, [])


def certificate(path):
    """A key and its certificate in one file."""
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-521 -nodes -keyout -"
    made = subprocess.run([*command.split(), "-subj", "/CN=a"], capture_output=True, check=True)
    path.write_bytes(made.stdout)
    return path


def first_byte(address, server, client):
    context = ssl.create_default_context(cadata=server)
    if client:
        context.load_cert_chain(client)
    with context.wrap_socket(
        socket.create_connection(address, 60), server_hostname="localhost"
    ) as tls:
        return tls.recv(1)


@pytest.mark.usefixtures("kit")
def test_only_the_client_that_started_the_provider_is_served(tmp_path):
    own, other = certificate(tmp_path / "own.pem"), certificate(tmp_path / "other.pem")
    binary = f"{os.environ['PROVIDER_DIR']}/terraform-provider-settle"
    env = {"PLUGIN_CLIENT_CERT": own.read_text()}
    with subprocess.Popen([binary], env=env, stdout=subprocess.PIPE, text=True) as provider:
        try:
            _, _, _, address, _, server = provider.stdout.readline().strip().split("|")
            address, server = tuple(address.split(":")), base64.b64decode(server + "==")

            assert first_byte(address, server, own)
            for client in other, None:
                with pytest.raises(ssl.SSLError, match="ALERT"):
                    first_byte(address, server, client)
        finally:
            provider.kill()
