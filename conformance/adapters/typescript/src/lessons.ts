export interface Lesson {
  readonly id: string;
  readonly question: string;
  readonly situations: readonly string[];
  readonly consequence: string;
}

/** What the judge may see of a pending item. The route is not in this type (JUDGE-1). */
export interface BlindItem {
  readonly lesson: Lesson;
  readonly before: string;
  readonly after: string;
  readonly declared: boolean | null;
}

export interface PendingItem extends BlindItem {
  readonly check: string;
  readonly channel: "stop" | "live" | "early" | "queued" | "placebo";
  readonly stripped: boolean;
}
