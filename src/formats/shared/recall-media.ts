// The media types that the result of a recall can show to a model.

export const IMAGES = /^image\/(png|jpeg|gif|webp)$/;
export const IMAGES_AND_PDF = /^(image\/(png|jpeg|gif|webp)|application\/pdf)$/;
