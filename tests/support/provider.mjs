// Runs the library oidc-provider on loopback, and prints its issuer. `provider.py` starts it and says how to use it.
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { text } from "node:stream/consumers";

const { folder, key, clients } = JSON.parse(process.argv[2]);
const { default: Provider } = await import(createRequire(`${folder}/`).resolve("oidc-provider"));
const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;
let person = {};

const provider = new Provider(issuer, {
  clients,
  jwks: { keys: [key] },
  pkce: { required: () => true },
  cookies: { keys: ["for tests"] },
  claims: { email: ["email", "email_verified"], profile: ["groups", "login", "realm"] },
  features: { devInteractions: { enabled: false } },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...person.claims }) }),
});

provider.use(async (context, next) => {
  if (context.path === "/person") {
    person = JSON.parse(await text(context.req));
    context.status = 204;
  } else if (context.path.startsWith("/interaction/")) {
    const { params } = await provider.interactionDetails(context.req, context.res);
    const grant = new provider.Grant({ accountId: "someone", clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    const result = { login: { accountId: "someone" }, consent: { grantId: await grant.save() } };
    context.redirect(await provider.interactionResult(context.req, context.res, result));
  } else {
    await next();
    if (context.body?.id_token && "id_token" in person) context.body.id_token = person.id_token ?? undefined;
  }
});
server.on("request", provider.callback());
process.stdin.on("end", () => process.exit()).resume();
console.log(`Issuer ${issuer}`);
