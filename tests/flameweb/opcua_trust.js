// A node-opcua client that trusts one certificate, and no other.
// Usage: node opcua_trust.js ENDPOINT TOKEN CERTIFICATE.der FOLDER

const fs = require("node:fs");
const ua = require("node-opcua-client");
const { OPCUACertificateManager } = require("node-opcua-certificate-manager");

const [endpoint, password, trusted, rootFolder] = process.argv.slice(2);

async function applicationUri() {
  const clientCertificateManager = new OPCUACertificateManager({ rootFolder, automaticallyAcceptUnknownCertificate: false });
  await clientCertificateManager.initialize();
  await clientCertificateManager.trustCertificate(fs.readFileSync(trusted));
  const security = { securityMode: ua.MessageSecurityMode.SignAndEncrypt, securityPolicy: ua.SecurityPolicy.Basic256Sha256 };
  const client = ua.OPCUAClient.create({ ...security, clientCertificateManager, connectionStrategy: { maxRetry: 0 } });
  await client.connect(endpoint);
  const session = await client.createSession({ type: ua.UserTokenType.UserName, userName: "historian", password });
  return (await session.readNamespaceArray())[1];
}

applicationUri()
  .catch((error) => `refused: ${error.message}`)
  .then((outcome) => {
    console.log(JSON.stringify(outcome));
    process.exit();
  });
