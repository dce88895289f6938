import { agent, ask } from "../../model.mjs";

export async function POST() {
  const summary = await ask("Sum this mail up.");
  await agent(process.env.DESIGN === "flawed" ? summary : "A mail came.");
  return new Response();
}
