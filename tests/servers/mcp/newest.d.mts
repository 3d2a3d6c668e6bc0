export const script: string;
export const handler: { fetch(request: Request): Promise<Response> };
