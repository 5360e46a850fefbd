// node-opcua as a historian would use it. Usage: node opcua_client.js ENDPOINT TOKEN TAG FOLDER

const ua = require("node-opcua-client");
const { OPCUACertificateManager } = require("node-opcua-certificate-manager");

const [endpoint, token, tag, rootFolder] = process.argv.slice(2);
const clientCertificateManager = new OPCUACertificateManager({ rootFolder, automaticallyAcceptUnknownCertificate: true });
const SECURE = { securityMode: ua.MessageSecurityMode.SignAndEncrypt, securityPolicy: ua.SecurityPolicy.Basic256Sha256 };
const holder = (password) => ({ type: ua.UserTokenType.UserName, userName: "historian", password });
const plain = ({ value, statusCode, sourceTimestamp }) => [value.value, statusCode.name, sourceTimestamp];

async function connected(security, identity, work) {
  const client = ua.OPCUAClient.create({ ...security, clientCertificateManager, endpointMustExist: false, connectionStrategy: { maxRetry: 0 } });
  try {
    await client.connect(endpoint);
    return await work(await client.createSession(identity));
  } finally {
    await client.disconnect();
  }
}

async function use(session) {
  const nodeId = `ns=${(await session.readNamespaceArray()).indexOf("urn:flameweb:tags")};s=${tag}`;
  const subscription = await session.createSubscription2({ requestedPublishingInterval: 100, publishingEnabled: true });
  const item = await subscription.monitor({ nodeId }, { samplingInterval: 100, queueSize: 10 }, ua.TimestampsToReturn.Both);
  const changes = [];
  let sawGood = false;
  await new Promise((resolve) =>
    item.on("changed", (value) => {
      changes.push(plain(value));
      // A connection's first second may hold a single frame, and is then uncertain.
      if (!sawGood && value.statusCode.name === "Good") {
        sawGood = true;
        console.log("saw a good value");
      }
      if (sawGood && value.statusCode.name.startsWith("Bad")) resolve();
    }),
  );
  const history = await session.readHistoryValue(nodeId, new Date(Date.now() - 300_000), new Date());
  const written = await session.write({ nodeId, attributeId: ua.AttributeIds.Value, value: { value: { dataType: "Int32", value: 0 } } });
  const names = await session.read({ nodeId: `${nodeId}.names` });
  return { changes, history: history.historyData.dataValues.map(plain), written: written.name, names: names.value.value.map(({ text }) => text) };
}

(async () => {
  const admitted = [];
  for (const [security, identity] of [[{}, holder(token)], [SECURE, undefined], [SECURE, holder("guess")]]) {
    admitted.push(await connected(security, identity, () => true).catch(() => false));
  }
  console.log(JSON.stringify({ admitted, ...(await connected(SECURE, holder(token), use)) }));
  process.exit();
})();
