/** Whether a provider's settings say where it, or one of its models, is to be called. */
export const namesUrl = (settings: unknown): boolean => /"(baseURL|api)":/.test(JSON.stringify(settings));
