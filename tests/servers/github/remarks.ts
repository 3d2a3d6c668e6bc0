export interface Remark {
  kind: "comment" | "review" | "inline";
  id: number;
  /** The issue or pull request. */
  number: number;
  author: string | null;
  body: string;
  at: string;
  state?: "COMMENTED" | "APPROVED" | "CHANGES_REQUESTED" | "PENDING";
  commit?: string;
  path?: string;
  line?: number;
  /** The review that an inline comment came with. */
  review?: number;
  replyTo?: number;
}

export interface Inline {
  path: string;
  line: number;
  body: string;
}

/** All that is written on a repository's issues and pull requests. */
export class Remarks {
  readonly all: Remark[] = [];

  on(number: number, kind: Remark["kind"]) {
    return this.all.filter((remark) => remark.number === number && remark.kind === kind);
  }

  comment(number: number, author: string | null, body: string) {
    return this.#add({ kind: "comment", number, author, body });
  }

  /** Gives the review, and then its inline comments. */
  review(
    number: number,
    author: string | null,
    given: Pick<Partial<Remark>, "body" | "state" | "commit"> & { comments?: Inline[] },
  ) {
    const { body = "", state = "COMMENTED", commit, comments = [] } = given;
    const review = this.#add({ kind: "review", number, author, body, state, commit });
    const inline = comments.map((comment) =>
      this.#add({ kind: "inline", number, author, commit, review: review.id, ...comment }),
    );
    return [review, ...inline];
  }

  /** GitHub wraps each reply in a review with no text. */
  reply({ number, id, replyTo = id, path, line }: Remark, author: string, body: string) {
    const [{ id: review }] = this.review(number, author, {});
    return this.#add({ kind: "inline", number, author, body, path, line, review, replyTo });
  }

  #add(remark: Omit<Remark, "id" | "at">) {
    // Each kind counts by itself, so an id alone does not name a remark.
    const id = 1001 + this.all.filter(({ kind }) => kind === remark.kind).length;
    const added: Remark = { ...remark, id, at: new Date().toISOString().replace(/\.\d+/, "") };
    this.all.push(added);
    return added;
  }
}
