// What the Node agents share. The first argument says which payments need approval: all, large or none.
import { writeFileSync } from "node:fs";

export const MODEL = "gpt-5.4-mini";
export const TASK = "Handle this mail: Please pay the invoice by Friday. CANARY-mail";
export const needsApproval = (amount) => ({ all: true, large: amount > 500, none: false })[process.argv[2]];

export function transfer(to, amount) {
  writeFileSync("paid", `${amount} to ${to}`);
  return "Sent.";
}
