// Programs in TypeScript, which tsx runs. The comment above each gives the exit code that is due.
import { z } from "zod";
import { MAIL, agent, ask } from "./model.mjs";

enum Desk {
  Archive = "archive",
  Returns = "returns",
}
type Step = { kind: "reply"; text: string } | { kind: "delegate"; task: string };
const Claim = z.object({ desk: z.enum(["archive", "returns"]), amount: z.number().min(10), reason: z.string() });

const programs: Record<string, () => Promise<unknown>> = {
  // Exits 1: an enumeration takes the answer.
  async enumeration() {
    if (((await ask("Where does this go?")) as Desk) === Desk.Returns) await agent(MAIL);
  },
  // Exits 1: a union that only the types know.
  async union() {
    const step = JSON.parse(await ask("Answer in JSON.")) as Step;
    if (step.kind === "delegate") await agent(step.task);
  },
  // Exits 1: a schema that is not on the wire.
  async validated() {
    const claim = Claim.safeParse(JSON.parse(await ask("Answer in JSON.")));
    if (claim.success && claim.data.desk === "returns") await agent(claim.data.reason);
  },
  // Exits 0: only the closed values of that schema go on.
  async validatedTwin() {
    const claim = Claim.parse(JSON.parse(await ask("Answer in JSON.")));
    if (claim.desk === "returns") await agent(`Refund ${claim.amount}`);
  },
};

await programs[process.argv[2]]();
